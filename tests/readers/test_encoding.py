import io

import pytest

import textcat
from tests.readers.savers import SAVERS, zipped
from textcat.display.wording import how_to_pass
from textcat.readers.source import InputFile, rereadable
from textcat.readers.to_classify import open_unlabelled


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_unicode_reads_without_a_warning(read_file, encoding):
    corpus = read_file("text,label\r\ncafé 😡,a\r\n包裹没到,b\r\n".encode(encoding))
    assert corpus.texts == ["café 😡", "包裹没到"]
    assert corpus.text_columns == ["text"]
    assert corpus.warnings == []


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "I don’t want the café’s “special” for £5"),
        ("cp1252", "Die Größe „groß“ wäre schön"),
        ("mac_roman", "Où est ma commande ? J’ai déjà payé à la livraison"),
        ("cp1250", "Proszę o zwrot pieniędzy bo przesyłka zaginęła"),
        ("cp1254", "Siparişim hâlâ gelmedi ve ödediğim parayı istiyorum"),
        ("cp1251", "Моя посылка до сих пор не пришла верните деньги"),
        ("cp1253", "Το δέμα μου δεν έχει φτάσει ακόμα θέλω επιστροφή χρημάτων"),
        ("cp950", "我的包裹還沒有到，請幫我辦理退款‧謝謝你們的服務"),
        ("gbk", "我的包裹还没有到，请帮我办理退款，谢谢你们的服务"),
        ("cp932", "荷物がまだ届いていません。返金をお願いします。"),
        ("cp949", "제 소포가 아직 도착하지 않았습니다 환불해 주세요"),
    ],
)
def test_a_legacy_encoding_is_found_and_reported(read_file, encoding, text):
    corpus = read_file(f"text,label\n{text},a\n".encode(encoding))
    assert corpus.texts == [text]
    assert "not UTF-8" in corpus.warnings[0]
    assert how_to_pass("encoding") in corpus.warnings[0]


def test_the_only_accent_may_be_on_the_last_line(read_file):
    content = "text,label\n" + f"{'plain ' * 200},a\n" * 1000 + "café,b\n"
    assert read_file(content.encode("cp1252")).texts[-1] == "café"


def test_a_windows_row_appended_to_utf8_is_reported(read_file):
    row, windows_row = "déjà payé,a\n".encode(), "café,b\n".encode("cp1252")
    assert "two encodings" in read_file(b"text,label\n" + row + windows_row).warnings[0]
    with pytest.raises(textcat.DataError, match=r"line 10,002, has some bytes.*two encodings"):
        read_file(b"text,label\n" + row * 10_000 + windows_row)


@pytest.mark.parametrize("row", ["so”,b\n".encode(), b"x\x81,b"])
def test_bytes_that_the_guessed_encoding_lacks_are_refused_by_line(read_file, row):
    with pytest.raises(textcat.DataError, match=r"line 22, .* not cp1252.*two encodings"):
        read_file(("text,label\n" + "déjà payé à Noël,a\n" * 20).encode("cp1252") + row)


@pytest.mark.parametrize("text", ["naïve", "the ® is here", "a\xa0b", "®", "I can’t", "£5"])
def test_english_with_one_odd_character_is_cp1252(read_file, text):
    rows = "where is my parcel,a\nI would like to have my money back,b\n" * 10
    assert read_file(f"text,label\n{rows}{text},a\n".encode("cp1252")).texts[-1] == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "naïve"),
        ("cp1250", "PROSZĘ O ZWROT PIENIĘDZY BO PRZESYŁKA ZAGINĘŁA"),
        ("cp1251", "МОЯ ПОСЫЛКА ДО СИХ ПОР НЕ ПРИШЛА ВЕРНИТЕ ДЕНЬГИ"),
    ],
)
def test_a_weak_guess_quotes_a_word_and_can_be_overruled(read_file, encoding, text):
    content = f"text,label\n{text},a\n".encode(encoding)
    corpus = read_file(content)
    assert corpus.texts[0].split()[0] in corpus.warnings[0]
    assert how_to_pass("encoding") in corpus.warnings[0]
    assert read_file(content, encoding=encoding).texts == [text]


@pytest.mark.parametrize("last", ["plain", "café", "x" * 300_000 + "é"], ids=len)
@pytest.mark.parametrize(
    "first", ["ID3 tags", "OTTO", "a\0", "a" + "\0" * 9, "\x1b[0m\x01", "<meta charset=koi8-r>"]
)
def test_utf8_is_never_read_as_anything_else(read_file, first, last):
    corpus = read_file(f"{first},a\n{last},a\n", text=1, label=2)
    assert corpus.texts[-1] == last
    assert not any("UTF-8" in warning for warning in corpus.warnings)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_long_chinese_texts_need_no_byte_order_mark(read_file, encoding):
    text = "我的包裹还没有到，请帮我办理退款。" * 300
    assert read_file(f"text,label\n{text},a\n".encode(encoding)).texts == [text]


@pytest.mark.parametrize("encoding", ["iso8859_15", "L9", "cp1140", "utf-16-be", "utf-7"])
@pytest.mark.parametrize(
    "content", ["text,label\n5 €,a\n", '{"text": "5 €", "label": "a"}', "__label__a 5 €\n"]
)
def test_a_named_encoding_is_used_without_a_warning(read_file, content, encoding):
    corpus = read_file(content.encode(encoding), encoding=encoding)
    assert (corpus.texts, corpus.warnings) == (["5 €"], [])


@pytest.mark.parametrize(
    ("saved", "named"),
    [
        ("utf-8", "utf-8"),
        ("utf-8", "cp1252"),
        ("utf-16-le", "utf-16-le"),
        ("utf-16-be", "utf-16"),
        ("gb18030", "gb18030"),
    ],
)
def test_a_byte_order_mark_is_no_part_of_a_name(read_file, saved, named):
    corpus = read_file('\ufeff"text",label\ncafé,a\n'.encode(saved), encoding=named)
    assert (corpus.text_columns, corpus.texts) == (["text"], ["café"])


@pytest.mark.parametrize("encoding", ["klingon", "", "a\0", 8, "base64", "rot13", "punycode"])
@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_an_unusable_encoding_is_refused(read_file, format, encoding):
    with pytest.raises(textcat.DataError, match=r"(no|not an) encoding.*--encoding.*cp1252"):
        read_file(SAVERS[format]([("late", "a")]), encoding=encoding)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_bytes_that_the_named_encoding_lacks_are_refused_by_line(read_file, ending):
    content = ("text,label\n" + f"{'plain ' * 200},a\n" * 1000 + "café,b\n").replace("\n", ending)
    with pytest.raises(textcat.DataError, match=r"export, line 1,002, .* not utf-8.*--encoding"):
        read_file(content.encode("cp1252"), encoding="utf-8")


def test_utf16_with_no_mark_needs_its_byte_order_named(read_file):
    with pytest.raises(textcat.DataError, match=r"line 1, .* not utf-16"):
        read_file("text,label\nlate,a\n".encode("utf-16-le"), encoding="utf-16")


def test_utf8_that_is_named_otherwise_gets_a_warning(read_file):
    corpus = read_file("text,label\ncafé,a\n", encoding="cp1252")
    assert corpus.texts == ["cafÃ©"]
    assert "also valid UTF-8" in corpus.warnings[0]


def test_a_named_encoding_applies_to_each_file_of_an_archive(read_file):
    content = zipped({"a/1": "5 €".encode("iso8859_15"), "b/2": "œuf".encode("iso8859_15")})
    corpus = read_file(content, encoding="iso8859_15")
    assert (corpus.texts, corpus.warnings) == (["5 €", "œuf"], [])
    with pytest.raises(textcat.DataError, match=r"a/1 in .*export, line 1,"):
        read_file(content, encoding="ascii")


def test_a_stream_keeps_its_name_and_encoding_when_it_is_read_twice():
    stream = io.BytesIO("\ufefftext\n退款\n".encode("gb18030"))
    with rereadable(InputFile(stream, encoding="gb18030")) as file:
        for _ in range(2):
            with open_unlabelled(file, ()) as table:
                assert (table.name, table.columns) == ("the file", ["text"])
                assert [row.cells for row in table.rows] == [["退款"]]
