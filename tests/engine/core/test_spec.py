from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import Field

from engine.core.errors import InputError
from engine.core.quantities import Amount, Span
from engine.core.spec import AsText, Input, Number, Spec, WholeNumber
from engine.data.histogram import Histogram


class Measured(Spec):
    kind: Literal["measured"] = "measured"
    value: Annotated[Number, Field(ge=0), Input("Value", "")] = 1
    error: Annotated[Amount, AsText(), Input("Error", "")] = Amount(0)


class Known(Spec):
    kind: Literal["known"] = "known"


class Example(Spec):
    count: Annotated[WholeNumber, Input("Count", "")] = 3
    source: Annotated[Measured | Known, Field(discriminator="kind"), Input("Source", "")] = (
        Measured()
    )
    rows: Annotated[tuple[Measured, ...], Input("Rows", "")] = ()
    data: Annotated[Histogram, Input("Data", "")] = Histogram.from_edges(np.arange(3.0), [4, 5])


def test_an_edit_takes_text_and_leaves_the_rest():
    edited = Example().edited({"count": "1e3", "source.error": "5 %"})
    assert edited == Example(count=1000, source=Measured(error=Amount(5, percent=True)))
    assert edited.text_at("source.error") == "5%"


@pytest.mark.parametrize(
    ("change", "field", "cause"),
    [
        ({"count": "2.5"}, "count", "not a whole number"),
        ({"count": " "}, "count", "a value is needed"),
        ({"source.error": ""}, "source.error", "a value is needed"),
        ({"source.value": "-1"}, "source.value", "at least 0"),
        ({"source.value": float("nan")}, "source.value", "finite"),
        ({"rows": [{}, {"value": "x"}]}, "rows.1.value", "not a number"),
    ],
)
def test_a_bad_edit_names_its_field(change, field, cause):
    with pytest.raises(InputError, match=cause) as caught:
        Example().edited(change)
    assert caught.value.field == field


def test_data_are_read_only_and_compared_by_content():
    data = Example().data
    assert data == Histogram.from_edges(np.arange(3.0), [4.0, 5.0])
    assert data != Histogram.from_edges(np.arange(3.0), [4, 6])
    with pytest.raises(ValueError, match="read-only"):
        data.contents[0] = 1


def test_data_that_have_been_compared_can_still_be_cut():
    data = Example().data
    assert data in {data}
    assert data.within(Span(0, 1)).contents.tolist() == [4]
