"""The app's server: its guard, its uploads, its refusals and its runs."""

import http.client
import json
import os
import subprocess
import sys
import time
from contextlib import closing
from io import BytesIO
from pathlib import Path
from urllib.parse import urlencode
from zipfile import ZipFile

import pytest

import samefirm
from samefirm.synthetic import duplicated_list
from samefirm.tables import csv_bytes
from samefirm.webapp import server
from samefirm.webapp.server import App

OKAPI = b"id,name,website\n1,Okapi,okapi.com\n2,Okapi Ltd,okapi.com\n"


def ask(app, method, path, body=None, **headers):
    headers = {"X-Token": app.token, "Content-Type": "application/json"} | headers
    with closing(http.client.HTTPConnection("127.0.0.1", app.port)) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        content = response.read()
        return response.status, json.loads(content) if "json" in response.getheader("Content-Type") else content


class Job:
    def __init__(self, app, purpose="dedupe", **files):
        self.app = app
        self.number = ask(app, "POST", "/api/create", json.dumps({"purpose": purpose}))[1]["number"]
        self.folder = app.bench.home.of_job(self.number)
        for stem, content in files.items():
            assert self.drop(f"{stem}.csv", content)[0] == 200

    def drop(self, name, content=OKAPI):
        return ask(self.app, "PUT", f"/api/files/{self.number}?{urlencode({'name': name})}", content)

    def __call__(self, name="job", status=200, **values):
        found, reply = ask(self.app, "POST", f"/api/{name}", json.dumps({"number": self.number} | values))
        assert found == status, reply
        return reply

    def run(self):
        self("run")
        while (job := self())["state"] == "running":
            time.sleep(0.15)
        return job

    def refusals(self):
        refusals = self(change=True)["refusals"]
        assert not [one for one in refusals if "--" in one["text"] or str(self.folder) in one["text"]]
        return [(one["control"], one["file"]) for one in refusals]

    def roles(self):
        return {column["header"]: column["role"] for column in self()["uploads"][0]["columns"]}


def test_the_shown_command_gives_the_same_files_and_the_results_need_the_same_token(app, workbook, vendors):
    job = Job(app)
    rows = [{'It\'s = $(x), "y"' if key == "NAME1" else key: cell for key, cell in row.items()} for row in vendors]
    job.drop("Our vendors.xlsx", workbook("a.xlsx", old=vendors[:2], **{"It's new": rows}).read_bytes())
    job("set_file", file="Our-vendors.xlsx", sheet="It's new")
    job("set_role", file="Our-vendors.xlsx", header=list(rows[0])[1], role="name")
    job("set_role", file="Our-vendors.xlsx", header="TELF1", role="")
    job("set_job", money="Spend")
    done = job.run()
    assert done["state"] == "done"
    progress = app.bench.runs[1].progress()
    assert (progress["steps"][progress["at"]], progress["percent"] > 50) == ("Writing the results", True)
    companies = (job.folder / "results" / "companies.csv").read_text()
    assert ("540705.00" in companies, "phone" in companies) == (True, False)

    assert "Nothing was sent" in job("assist", status=409, url=app.url, llm="unseen")["error"]
    path = f"/{job('open')['path']}"
    assert ask(app, "GET", path, **{"X-Token": ""})[0] == 200
    assert ask(app, "POST", f"{path}api/queue", "{}")[0] == 200
    for method, address in [("POST", f"{path}api/queue"), ("POST", "/api/jobs"), ("PUT", "/api/files/1?name=a.csv")]:
        for headers in ({"X-Token": ""}, {"Host": "okapi.example"}, {"Origin": "http://okapi.example"}):
            assert ask(app, method, address, "{}", **headers)[0] == 403

    job("set_job", purpose="store")
    job("open", status=409)  # The folder's results are not the store's.
    (job.folder / "results").rename(job.folder / "by-the-app")
    programs = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["bash", "-e", "-c", done["command"]], env=os.environ | programs, check=True, capture_output=True)
    assert (job.folder / "results" / "companies.csv").read_text() == companies
    job("set_job", purpose="dedupe")
    job("open")
    job("delete")
    assert (list(job.folder.iterdir()), ask(app, "POST", f"{path}api/queue", "{}")[0]) == ([], 404)
    assert Job(app).number == 2


def test_uploads_stay_in_their_jobs_folder_under_our_names(app, tmp_path):
    job = Job(app)
    names = {
        "../../up.csv": "up.csv",
        "C:\\temp\\UP.CSV": "C-temp-UP.csv",
        "UP.tsv": "UP-2.tsv",
        "job.json": "job-2.json",
        "--out=x.csv": "out-x.csv",
        "nul.txt": "nul-2.txt",
        ".csv": "list.csv",
        "a#b*\0.csv.gz": "a-b.csv.gz",
        "仕入先.csv": "仕入先.csv",
        "x" * 999 + ".csv": "x" * 40 + ".csv",
    }
    assert {name: job.drop(name)[1]["file"] for name in names} == names
    files = {file for file in tmp_path.rglob("*") if file.is_file() and file.name != "lock"}
    assert files == {job.folder / name for name in (*names.values(), "job.json")}
    assert job.folder.parent.stat().st_mode & 0o077 == 0
    assert "Save it as .xlsx or .csv" in job.drop("vendors.pdf")[1]["error"]
    job("remove_file", status=409, file="job.json")
    job("remove_file", file="up.csv")
    assert not (job.folder / "up.csv").exists()


def test_a_file_over_the_limit_is_refused_and_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "MOST_BYTES", len(OKAPI))
    with App(tmp_path) as app:
        job = Job(app, fits=OKAPI)
        assert job.drop("large.csv", OKAPI + b"\n")[0] == 413
        assert sorted(file.name for file in job.folder.iterdir()) == ["fits.csv", "job.json"]


def test_each_refusal_names_the_control_that_mends_it_and_no_option(app, workbook, vendors):
    job = Job(app, "link", odd="Zq1;Zq2\nMüller;Köln\n".encode("cp1252"))
    assert job.refusals() == [("files", ""), ("encoding", "odd.csv")]
    job("set_file", file="odd.csv", encoding="cp1252")
    job.drop("book.xlsx", workbook("a.xlsx", new=vendors, old=vendors).read_bytes())
    assert job.refusals() == [("use", "odd.csv"), ("columns", "odd.csv"), ("sheet", "book.xlsx")]
    assert job.run()["state"] == "draft"
    job("set_role", file="odd.csv", header="Zq1", role="name")
    job("set_file", file="book.xlsx", sheet="old", use="reference")
    job("set_job", money="Spend")  # which only the reference has
    assert job.refusals() == [("money", "")]
    job("set_job", money="")
    job.drop("broken.xlsx", b"<html><table>")
    assert job.refusals() == [("", "broken.xlsx")]


def test_a_zipped_register_is_read_as_published_and_lends_its_names(app):
    job, packed = Job(app, a=b"name,registration,country\nOkapi,04417265,GB\n"), BytesIO()
    with ZipFile(packed, "w") as register:
        headers = "CompanyName,CompanyNumber,RegAddress.AddressLine1,RegAddress.PostCode,CompanyStatus"
        register.writestr("part.csv", f"{headers}\nOKAPI TOOLS LTD,04417265,4 QUAY ROAD,LS1 4AP,Active\n")
    job.drop("BasicCompanyData-part1.zip", packed.getvalue())
    job.drop("own.csv", b"name\nBrindle\n")
    for file in ("BasicCompanyData-part1.zip", "own.csv"):
        job("set_file", file=file, use="register")
    assert job.refusals() == [("columns", "own.csv")]  # It has no ids.
    job("remove_file", file="own.csv")
    assert job.run()["state"] == "done"
    assert "OKAPI TOOLS LTD" in (job.folder / "results" / "companies.csv").read_text()


def test_a_long_lists_workbook_is_left_to_a_second_command(app, monkeypatch):
    job = Job(app, a=OKAPI)
    assert job()["command"].splitlines()[1:] == ["samefirm dedupe a.csv --out=results --xlsx"]
    monkeypatch.setattr("samefirm.webapp.plans.QUICK_ROWS", 1)
    commands = job()["command"].splitlines()[1:]
    assert commands == ["samefirm dedupe a.csv --out=results", "samefirm rerun results --xlsx"]


def test_a_role_that_a_column_passes_through_goes_back_to_the_column_that_had_it(app):
    job = Job(app, a=b"id,name,city,Zq\n1,Okapi,Dayton,x\n")
    for role in ("id", "name", "city", "phone"):  # as the arrow keys do
        job("set_role", file="a.csv", header="Zq", role=role)
        assert [header for header, own in job.roles().items() if own == role] == ["Zq"]
    assert job.roles() == {"id": "id", "name": "name", "city": "city", "Zq": "phone"}


def test_the_values_show_only_the_end_of_an_account(app):
    job = Job(app, a=b"name,IBAN,Note\nOkapi,DE89370400440532013000,was GB29NWBK60161331926819\n")
    assert [column["values"] for column in job()["uploads"][0]["columns"]] == [["Okapi"], ["…3000"], ["was …6819"]]


def test_a_refusal_of_the_run_itself_comes_back_to_its_control(app):
    job = Job(app, a=OKAPI, data=b"Vendor ID,name\n1,Okapi\n1,Brindle\n")
    assert job.run()["state"] == "failed"
    assert job.refusals() == [("columns", "data.csv")]
    job("set_role", file="data.csv", header="Vendor ID", role="")
    assert job.refusals() == []


def test_a_store_asks_where_a_month_belongs_and_before_a_large_loss(app):
    table = duplicated_list(60, seed=1)[0]
    first = Job(app, "store", erp=bytes(csv_bytes(table, header=True)))
    first("set_role", file="erp.csv", header="phone", role="")
    first("run")
    first("set_job", status=409, money="id")
    first("stop")
    assert first()["state"] == "stopped"
    assert first.run()["summaries"][0]["new"] == 60
    first("set_job", status=409, store="other")

    cut = Job(app, "store", february=bytes(csv_bytes(table[:5], header=True)))
    assert cut.refusals() == [("store", "")]
    cut("set_job", store="companies")
    assert cut.refusals() == [("source", "february.csv")]
    cut("set_file", file="february.csv", source="erp", snapshot=True)
    assert cut.roles()["phone"] == ""
    cut.run()
    assert cut.refusals() == [("force", "february.csv")]
    cut("set_file", file="february.csv", force=True)
    assert "--snapshot --force" in cut()["command"]
    cut("set_file", file="february.csv", source="erp")
    assert "--force" not in cut()["command"]


def test_jobs_outlast_the_app_which_has_its_folder_to_itself(tmp_path):
    with App(tmp_path) as app:
        Job(app, a=OKAPI)("run")
        newer = Job(app).folder / "job.json"
        newer.write_text(newer.read_text().replace('"version": 1', '"version": 2'))
        with pytest.raises(samefirm.SamefirmError, match="Another samefirm app"):
            App(tmp_path)
    with App(tmp_path) as app:
        jobs = ask(app, "POST", "/api/jobs", "{}")[1]["jobs"]
    assert [(job["state"], job["files"]) for job in jobs] == [
        ("unreadable", ["Job 2 was made by a newer samefirm. Upgrade to open it."]),
        ("stopped", ["a.csv"]),
    ]


def test_the_command_prints_its_address_and_stops_quietly(command_line, tmp_path, monkeypatch):
    monkeypatch.setattr(App, "wait", lambda self: print(ask(self, "GET", "/")[0]))
    status, out, errors = command_line("app", tmp_path / "new", "--no-browser")
    about, address, served = out.splitlines()
    assert (status, errors, served) == (0, "", "200")
    assert str(tmp_path / "new") in about
    assert address.startswith("http://127.0.0.1:")
