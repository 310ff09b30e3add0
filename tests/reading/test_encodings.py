import pytest

from credal_lab.files import options
from credal_lab.files.reading import ENCODINGS, read_table
from credal_lab.settings.values import as_given
from credal_lab.workspace import File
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
    used = read_table(column_of(["plain"]).encode()).options
    assert used["encoding"] == "utf-8"
    assert read_table(column_of(["été"]).encode(), **used).frame["value"].tolist() == ["été"]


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


@pytest.mark.parametrize("name", ["cp850", "IBM850"])
def test_the_app_takes_any_name_that_python_knows(name):
    file = File("towns.csv", "town,n\ncittà,1\n".encode("cp850"))
    table = options.read(file, as_given({"read_encoding": name})).table
    assert table.frame["town"].tolist() == ["città"]
    assert name in options.assumptions(table)


@pytest.mark.parametrize("name", ["nonsense", "hex", "undefined", "", 1252])
def test_a_name_of_no_text_encoding_is_refused(name):
    with pytest.raises(InputError) as refusal:
        read_table(b"a\n1\n", encoding=name)
    assert refusal.value.option == "encoding"


def test_a_wrong_choice_is_refused_with_the_place():
    with pytest.raises(InputError, match="at byte 3") as refusal:
        read_table(b"a\n\xe9\n", encoding="utf-8")
    assert refusal.value.option == "encoding"
