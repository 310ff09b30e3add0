import codecs

import pytest
from chardet.registry import REGISTRY

from credal_lab.files.reading import ENCODINGS, read_table
from evcore.errors import InputError


def column_of(values):
    return "value\tn\n" + "".join(f"{value}\t1\n" for value in values)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8-sig", ["été", "日本"]),
        ("utf-16", ["été", "日本"]),
        ("utf-16-le", ["été", "日本"]),
        ("utf-16-be", ["été", "日本"]),
        ("utf-32", ["été", "日本"]),
        ("cp1252", ["Größe", "Müller"]),
        ("cp1252", ["niño", "São Paulo", "20 °C", "crème brûlée", "Århus"]),
        ("cp1250", ["Łódź", "Gdańsk", "średnia długość", "żółty"]),
        ("cp1251", ["Москва", "здоровый пациент", "больной", "контрольная группа"]),
        ("cp932", ["東京都", "これはテストです", "データ"]),
    ],
)
def test_encodings(encoding, words):
    assert read_table(column_of(words).encode(encoding)).frame["value"].tolist() == words


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("word", ["niño", "città", "Größe"])
def test_the_first_accent_may_come_late(encoding, word):
    data = column_of(["plain words and no accent"] * 12_000 + [word]).encode(encoding)
    assert read_table(data).frame["value"].iloc[-1] == word


def test_the_options_of_a_plain_file_suit_one_with_accents():
    options = read_table(column_of(["plain"]).encode()).options
    assert options["encoding"] == "utf-8"
    assert read_table(column_of(["été"]).encode(), **options).frame["value"].tolist() == ["été"]


def test_a_guessed_code_page_is_shown_with_an_example():
    data = column_of(["plain", "Größe", "Müller"]).encode("cp1252")
    assert 'read as cp1252, which gives "Größe"' in read_table(data).notes[0]
    assert read_table(data, encoding="cp1252").notes == ()


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1257", "Rīga"), ("cp874", "กรุงเทพ"), ("mac_roman", "décédé"), ("cp850", "città"), ("cp037", "été")],
)
def test_a_chosen_encoding_settles_what_is_never_guessed(encoding, word):
    table = read_table(column_of([word]).encode(encoding), encoding=encoding)
    assert table.frame["value"].tolist() == [word]
    assert table.options["encoding"] == encoding


def test_every_offered_encoding_reads_a_table():
    for encoding in ENCODINGS:
        table = read_table("a,b\n1,2\n".encode(encoding), encoding=encoding)
        assert table.frame.to_dict("list") == {"a": [1], "b": [2]}, encoding


def test_every_encoding_that_chardet_knows_is_offered():
    offered = {codecs.lookup(name).name for name in ENCODINGS}
    assert {codecs.lookup(name).name for name in REGISTRY} - offered == {"utf-8-sig"}


def test_a_wrong_choice_is_refused_with_the_place():
    with pytest.raises(InputError, match="at byte 3") as refusal:
        read_table(b"a\n\xe9\n", encoding="utf-8")
    assert refusal.value.option == "encoding"
