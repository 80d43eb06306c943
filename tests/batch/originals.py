"""Files that hold more than their cells' values, and checks that a scored copy keeps it all."""

import datetime
import io
import uuid
import zipfile
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from odf import opendocument, table, text

ADDED = ["predicted_label", "confidence", "needs_review"]
# The oldest pyarrow that we support has no such type.
_UUID = pa.uuid() if hasattr(pa, "uuid") else pa.binary(16)
TEXTS = ["my parcel is late", "I was charged twice"]
ANSWERS = ["shipping", "billing"]
ELSEWHERE = "Call Ada Lovelace about her complaint"


def parquet(spark=False):
    last_day = datetime.datetime(9999, 12, 31)
    columns = {
        "text": TEXTS,
        "binary": [b"\xff\x00\xfe", None],
        "map": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int8())),
        "duration": pa.array([1, 10**15], pa.duration("ns")),
        "uuid": pa.array([uuid.UUID(int=7).bytes, None], _UUID),
        "decimal": [Decimal("1.10"), Decimal("-0.01")],
        "category": pa.array(["a", "a"]).dictionary_encode(),
        "far": pa.array([last_day, None], pa.timestamp("us")),
        "nanoseconds": pa.array([1_700_000_000_123_456_789, 1], pa.timestamp("ns")),
    }
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, use_deprecated_int96_timestamps=spark)
    return file.getvalue()


def check_parquet(before, after):
    # Of an INT96 column, one unit shows the far years and the other the last digits.
    for unit in ("us", "ns"):
        given, scored = (
            pq.read_table(io.BytesIO(each), coerce_int96_timestamp_unit=unit)
            for each in (before, after)
        )
        assert scored.column_names == [*given.column_names, *ADDED]
        assert scored.drop_columns(ADDED).equals(given)
    assert scored["predicted_label"].to_pylist() == ANSWERS


def xlsx():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("Notes").write("B2", ELSEWHERE)
        sheet = book.add_worksheet("Tickets")
        names = ["text", "postcode", "share", "time", "atoms", "link", "double"]
        sheet.add_table("A2:G4", {"columns": [{"header": name} for name in names]})
        sheet.write("A1", "March")
        sheet.write_column("A3", TEXTS)
        for cell, value, shown in [("B3", 1235, "00000"), ("C3", 0.25, "0%"), ("D3", 0.5, "hh:mm")]:
            sheet.write(cell, value, book.add_format({"num_format": shown, "bold": True}))
        sheet.write("E3", 6.02e23)
        sheet.write_url("F3", "https://example.org/1", string="one")
        sheet.write_formula("G3", "=B3*2", value=2470)
        sheet.write_comment("A3", "urgent")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Tickets!$B$3:$B$4"})
        sheet.insert_chart("B8", chart)
    return file.getvalue()


def check_xlsx(before, after):
    given, scored = (zipfile.ZipFile(io.BytesIO(each)) for each in (before, after))
    assert scored.namelist() == given.namelist()
    changed = [name for name in given.namelist() if given.read(name) != scored.read(name)]
    assert changed == ["xl/worksheets/sheet2.xml", "xl/tables/table1.xml"]

    def cells(content, **options):
        sheet = openpyxl.load_workbook(io.BytesIO(content), **options)["Tickets"]
        return [
            (cell.value, cell.number_format, cell.font.b, cell.hyperlink and cell.hyperlink.target)
            for row in sheet["A1:G4"]
            for cell in row
        ]

    assert cells(after) == cells(before)
    assert cells(after, data_only=True) == cells(before, data_only=True)
    sheet = openpyxl.load_workbook(io.BytesIO(after))["Tickets"]
    assert [cell.value for cell in sheet[2][7:]] == ADDED
    assert [sheet["H3"].value, sheet["H4"].value] == ANSWERS
    assert sheet.tables.items() == [("Table1", "A2:J4")]


def ods_with_merged_labels():
    """Two texts for each label, which is in one cell that spans their rows."""
    sheet = table.Table(name="Tickets")
    rows = [
        ("label", "text"),
        ("shipping", "late"),
        (None, "lost"),
        ("fees", "due"),
        (None, "paid"),
    ]
    for number, values in enumerate(rows):
        sheet.addElement(row := table.TableRow())
        for column, value in enumerate(values):
            span = {"numberrowsspanned": 2} if number and not column else {}
            cell = table.TableCell(valuetype="string", **span)
            cell.addElement(text.P(text=value))
            row.addElement(cell if value else table.CoveredTableCell())
    document, file = opendocument.OpenDocumentSpreadsheet(), io.BytesIO()
    document.spreadsheet.addElement(sheet)
    document.save(file)
    return file.getvalue()
