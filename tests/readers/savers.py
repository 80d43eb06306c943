"""Each way to save rows of (text, label), as bytes, by the library that people use for it."""

import io
import tarfile
import zipfile

import pandas as pd
import polars as pl
import xlwt


def frame(rows):
    return pd.DataFrame(rows, columns=["text", "label"])


def written(write, **options):
    file = io.BytesIO()
    write(file, **options)
    return file.getvalue()


def workbook(sheets, engine="openpyxl"):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine=engine) as writer:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(writer, sheet_name=name, header=False, index=False)
    return file.getvalue()


def xls(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sheet1")
    for number, row in enumerate([("text", "label"), *rows]):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell)
    return written(book.save)


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return file.getvalue()


def tarred(files):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        for path, content in files.items():
            info = tarfile.TarInfo(path)
            info.size = len(content.encode())
            archive.addfile(info, io.BytesIO(content.encode()))
    return file.getvalue()


def by_label(rows):
    return {f"{label}/{number:03}.txt": text for number, (text, label) in enumerate(rows)}


def _json(orient):
    return lambda rows: frame(rows).to_json(orient=orient).encode()


SAVERS = {
    "csv": lambda rows: frame(rows).to_csv().encode(),
    "zipped csv": lambda rows: zipped({"train.csv": frame(rows).to_csv(index=False)}),
    "xlsx": lambda rows: workbook({"Sheet1": [("text", "label"), *rows]}),
    "xlsx from xlsxwriter": lambda rows: written(frame(rows).to_excel, engine="xlsxwriter"),
    "xls": xls,
    "ods": lambda rows: workbook({"Sheet1": [("text", "label"), *rows]}, "odf"),
    "parquet": lambda rows: written(frame(rows).to_parquet),
    "parquet from polars": lambda rows: written(pl.from_pandas(frame(rows)).write_parquet),
    "fasttext": lambda rows: "".join(f"__label__{label} {text}\n" for text, label in rows).encode(),
    "zip": lambda rows: zipped(by_label(rows)),
    "tar": lambda rows: tarred(by_label(rows)),
    **{f"json by {o}": _json(o) for o in ("records", "columns", "index", "split", "table")},
}
