"""Copy a Parquet file with more columns. Its own stay in Arrow, which holds what Python cannot."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from textcat.data.corpus import Cell
from textcat.writers.parquet import column_of

_GROUP_BYTES = 16 << 20
_CODECS = {"UNCOMPRESSED": "NONE", **{name: name for name in ("GZIP", "BROTLI", "ZSTD", "LZ4")}}
# Readers trust these lists of columns over the file's own, and would not see the new ones.
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
_AVRO_SCHEMAS = (b"parquet.avro.schema", b"avro.schema")
_SPARK_TYPES = {"string": "string", "int64": "long", "double": "double", "bool": "boolean"}


def write_widened_parquet(
    stream: BinaryIO,
    footer: pq.FileMetaData,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    sample_cells: Mapping[str, Cell],
    rows: Iterator[Sequence[Cell]],
) -> None:
    """Write the `batches` of a file, each row followed by the next cells from `rows`.

    `sample_cells` names the new columns, and has a cell of each one's type.
    """
    added = [pa.field(name, column_of([cell], None).type) for name, cell in sample_cells.items()]
    schema = pa.schema([*schema, *added], _metadata(schema, added))
    with pq.ParquetWriter(stream, schema, **_storage(footer)) as writer:
        group, size = [], 0
        for batch in batches:
            cells = list(islice(rows, len(batch)))
            new = [column_of([row[at] for row in cells], f.type) for at, f in enumerate(added)]
            group.append(pa.record_batch([*batch.columns, *new], schema=schema))
            if (size := size + group[-1].nbytes) >= _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))
    next(rows, None)  # lets them finish, and count their last batch


def _storage(footer: pq.FileMetaData) -> dict[str, Any]:
    """Return the writer's options that store the columns as the original does."""
    leaves = [footer.schema.column(leaf) for leaf in range(footer.num_columns)]
    codec = footer.row_group(0).column(0).compression if footer.num_row_groups else ""
    return {
        "compression": _CODECS.get(codec, "SNAPPY"),
        # It applies to every time stamp, and would cost the other kind their time zone.
        "use_deprecated_int96_timestamps": all(
            leaf.logical_type.type != "TIMESTAMP" for leaf in leaves
        ),
    }


def _metadata(schema: pa.Schema, added: Sequence[pa.Field]) -> dict[bytes, bytes] | None:
    kept = {
        key: value for key, value in (schema.metadata or {}).items() if key not in _AVRO_SCHEMAS
    }
    with suppress(LookupError, TypeError, ValueError):
        spark = json.loads(kept.pop(_SPARK_SCHEMA))
        spark["fields"] += [
            {"name": field.name, "type": _spark_type(field.type), "nullable": True, "metadata": {}}
            for field in added
        ]
        kept[_SPARK_SCHEMA] = json.dumps(spark).encode()
    return kept or None


def _spark_type(kind: pa.DataType) -> object:
    if pa.types.is_list(kind):
        return {"type": "array", "elementType": _spark_type(kind.value_type), "containsNull": True}
    return _SPARK_TYPES[str(kind)]
