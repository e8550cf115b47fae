import pytest

from engine.data.text_file import read_with


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["name,z\na,-0.4σ\nb,3\nc,4", "μ±,n\n1,2", "é\n1", "3 × 10⁻⁹"])
def test_a_few_symbols_among_numbers_keep_their_meaning(tmp_path, text, encoding):
    file = tmp_path / "table.csv"
    file.write_bytes(text.encode(encoding))
    assert read_with(str, file) == text


def test_windows_text_is_still_read(tmp_path):
    file = tmp_path / "table.csv"
    file.write_bytes("énergie [µm];n\n1;2".encode("cp1252"))
    assert read_with(str, file) == "énergie [µm];n\n1;2"
