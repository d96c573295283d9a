"""Times one command from a synthetic SAP-style workbook to the result workbook, and checks its totals.

python scripts/benchmark_workbook.py [ROWS]
"""

import json
import sys
import tempfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import xlsxwriter
from measuring import samefirm

from samefirm.synthetic import duplicated_list
from samefirm.tables import read_table

HEADERS = {
    "name": "NAME1",
    "address": "STRAS",
    "city": "ORT01",
    "postcode": "PSTLZ",
    "region": "REGIO",
    "country": "LAND1",
    "registration": "STCD1",
    "phone": "TELF1",
}


def write_vendors(path: Path, size: int) -> Decimal:
    """Returns the total spend."""
    rows, draw = duplicated_list(size, seed=1)[0], np.random.default_rng(1)
    cents = draw.lognormal(13, 2, size).astype(np.int64)
    columns = {"LIFNR": [f"{100_000 + number:010}" for number in range(size)]}
    columns |= {header: rows[role].to_pylist() for role, header in HEADERS.items() if role in rows.column_names}
    columns["LOEVM"] = draw.choice(["", "X"], size, p=[0.95, 0.05]).tolist()
    columns["KTOKK"] = draw.choice(["KRED", "LIEF", "CPD"], size).tolist()
    columns["ZTERM"] = draw.choice(["0001", "NT30", "NT60"], size).tolist()
    columns["Spend"] = (cents / 100).tolist()
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as book:
        sheet = book.add_worksheet("LFA1")
        for at, (header, values) in enumerate(columns.items()):
            sheet.write_column(0, at, [header, *values])
    return Decimal(int(cents.sum())) / 100


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        total = write_vendors(work / "vendors.xlsx", size)
        options = "--sum", "Spend", "--priority", "Spend", "--xlsx", "--json"
        write_vendors(work / "few.xlsx", min(size, 2_000))
        samefirm("dedupe", work / "few.xlsx", "--out", work / "warm", *options)  # It may have to compile.
        measured = samefirm("dedupe", work / "vendors.xlsx", "--out", work / "timed", *options)
        summary = json.loads(measured.output[measured.output.index("{\n") :])
        companies = read_table(f"{work}/timed/results.xlsx#companies")
        assert sum(map(Decimal, companies["Spend"].to_pylist())) == total, (
            "The workbook's totals differ from the input's."
        )
        stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in summary["seconds"].items())
        print(f"{size:,} synthetic vendors, {len(companies):,} companies: {measured} ({stages})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 50_000)
