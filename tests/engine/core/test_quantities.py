import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import InputError
from engine.core.quantities import Amount, Grid, Span, number_text, parse_number

FINITE = st.floats(allow_nan=False, allow_infinity=False)


@given(FINITE)
def test_a_number_reads_back_exactly(value):
    assert parse_number(number_text(value)) == value


@given(st.lists(FINITE, min_size=2, max_size=2, unique=True).map(sorted))
def test_a_span_reads_back_exactly(ends):
    assert Span.parse(str(Span(*ends))) == Span(*ends)


@pytest.mark.parametrize(
    "text", ["105:160", "105 – 160", "105-160", "105 - 160", "105 to 160", "105..160"]
)
def test_a_span_as_people_type_it(text):
    assert Span.parse(text) == Span(105, 160)


def test_signs_and_exponents_are_not_separators():
    assert Span.parse("-3:-1e-3") == Span(-3, -0.001)
    assert Grid.parse("−1:1e-1:12") == Grid(-1, 0.1, 12)


def test_a_percentage():
    assert Amount.parse("5 %").of(40) == 2
    assert Amount.parse("5").of(40) == 5


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1,204", "1_000", "3 4", "ten"])
def test_what_is_not_one_finite_number_is_refused(text):
    with pytest.raises(InputError):
        parse_number(text)
