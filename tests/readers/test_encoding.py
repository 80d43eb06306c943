import pytest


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
        ("gbk", "我的包裹还没有到，请帮我办理退款，谢谢你们的服务"),
        ("cp932", "荷物がまだ届いていません。返金をお願いします。"),
        ("cp949", "제 소포가 아직 도착하지 않았습니다 환불해 주세요"),
    ],
)
def test_a_legacy_encoding_is_found_and_reported(read_file, encoding, text):
    corpus = read_file(f"text,label\n{text},a\n".encode(encoding))
    assert corpus.texts == [text]
    assert "not UTF-8" in corpus.warnings[0]


def test_the_only_accent_may_be_on_the_last_line(read_file):
    content = "text,label\n" + f"{'plain ' * 200},a\n" * 1000 + "café,b\n"
    assert read_file(content.encode("cp1252")).texts[-1] == "café"


def test_a_windows_row_appended_to_utf8_spoils_neither(read_file):
    corpus = read_file("text,label\ndéjà payé,a\n".encode() + "café,b\n".encode("cp1252"))
    assert corpus.texts == ["déjà payé", "café"]
    assert "some bytes" in corpus.warnings[0]
