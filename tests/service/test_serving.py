"""The running service, with real clients."""

import json
import multiprocessing
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pandas as pd
import pytest
import reconciler
from playwright.sync_api import sync_playwright

import samefirm
from samefirm import SamefirmError
from samefirm.service.messages import MAX_BODY_BYTES, MAX_HEADER_BYTES
from samefirm.synthetic import duplicated_list

CHROMIUM = shutil.which("chromium")


@pytest.fixture
def server(store, token):
    with samefirm.serve(store, port=0, token=token, background=True) as server:
        yield server


def call(url, token, body=None, **headers):
    """The status and the body of the reply."""
    try:
        reply = urlopen(Request(url, body, {"Authorization": f"Bearer {token}", **headers}))
    except HTTPError as refusal:
        reply = refusal
    with reply:
        return reply.status, reply.read()


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_the_command_serves_on_loopback_and_leaves_no_worker_behind(store, token, id_of, stop, status):
    command = [sys.executable, "-m", "samefirm", "serve", store.path, "--port", "0", "--workers", "2"]
    variables = os.environ | {"SAMEFIRM_TOKEN": token}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=variables) as run:
        try:
            url = next(filter(None, (re.search(r"http://127\.0\.0\.1:\d+", line) for line in run.stdout)))[0]
            match = json.loads(call(f"{url}/api/v1/lookup?name=Okapi+Freight&website=okapifreight.com", token)[1])
        finally:
            run.send_signal(stop)
        output = run.stdout.read()  # It ends only when the workers, which share it, have ended.
    assert (token in output, "okapi" in output, "route=/api/v1/lookup status=200" in output) == (False, False, True)
    assert (match["company_id"], run.returncode) == (id_of("1003"), status)


def test_workers_see_an_ingest_and_are_replaced_when_killed(store, token, vendors):
    others = set(multiprocessing.active_children())
    with samefirm.serve(store, port=0, token=token, workers=2, background=True) as server:
        url = f"{server.url}/api/v1/lookup?website=halvorsenoptics.com"
        store.ingest(vendors([("7", "Halvorsen Optics", "", "", "", "", "halvorsenoptics.com")]), "crm")
        records = [
            {"id": str(at), "name": row["name"]} for at, row in enumerate(duplicated_list(250, 5)[0].to_pylist())
        ]
        batch = json.loads(call(f"{server.url}/api/v1/lookup", token, json.dumps({"records": records}).encode())[1])
        assert [match["id"] for match in batch["matches"]] == [record["id"] for record in records]
        answer = call(url, token)
        assert json.loads(answer[1])["company_id"] == store.show("crm:7").id
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        assert call(url, token) == answer
    assert set(multiprocessing.active_children()) <= others


@pytest.mark.parametrize("variable", [None, ""])
def test_without_a_token_one_is_made_and_printed(store, capsys, monkeypatch, variable):
    monkeypatch.setenv("SAMEFIRM_TOKEN", "")
    if variable is None:
        monkeypatch.delenv("SAMEFIRM_TOKEN")
    with samefirm.serve(store.path, port=0, background=True) as server:
        made = capsys.readouterr().out.split()[-1]
        assert [call(f"{server.url}/api/v1/companies/C1", token)[0] for token in (made, "")] == [200, 401]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"token": "two words"}, "may hold only"),
        ({"token": "short", "host": "127.0.0.2"}, "could guess"),
        ({"model": "mine"}, "Store has its own"),
    ],
)
def test_unfit_options_are_refused(store, options, message):
    with pytest.raises(SamefirmError, match=message):
        samefirm.serve(store, port=0, background=True, **options)


def test_a_missing_store_or_a_taken_port_stops_the_command(command_line, store, server, tmp_path, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # The test run keeps its own handlers.
    status, _, error = command_line("serve", tmp_path / "none.db", "--port", 0)
    assert (status, "There is no store" in error, (tmp_path / "none.db").exists()) == (2, True, False)
    status, _, error = command_line("serve", store.path, "--port", server.port, "--workers", 1)
    assert (status, "is in use" in error) == (2, True)


def test_a_request_that_is_too_large_is_refused(server, token):
    assert call(f"{server.url}/api/v1/lookup", token, b" " * (MAX_BODY_BYTES + 1))[0] == 413
    assert call(f"{server.url}/reconcile", token, b"queries=" + b"1" * MAX_BODY_BYTES)[0] == 413
    assert call(f"{server.url}/api/v1/lookup?name={'a' * MAX_HEADER_BYTES}", token)[0] == 431


@pytest.mark.parametrize(("scheme", "host"), [("https", "firms.example"), ("https, http", "firms.example, inner:81")])
def test_behind_proxies_the_manifest_gives_the_first_ones_address(server, token, scheme, host):
    forwarded = {"X-Forwarded-Proto": scheme, "X-Forwarded-Host": host}
    manifest = json.loads(call(f"{server.url}/reconcile", token, **forwarded)[1])
    assert manifest["preview"]["url"] == "https://firms.example/reconcile/preview/{{id}}"


def test_clients_at_once_get_the_answers_that_each_gets_alone(server, store, token):
    rows, _ = duplicated_list(400, seed=3)
    store.ingest(rows[:360], "crm")
    urls = [f"{server.url}/api/v1/lookup?{urlencode(row)}" for row in rows[360:].drop_columns("id").to_pylist()]
    with ThreadPoolExecutor(8) as clients:
        together = list(clients.map(lambda url: call(url, token), urls))
    assert together == [call(url, token) for url in urls]
    assert {json.loads(body)["status"] for _, body in together} >= {"resolved", "new"}


def test_no_lookup_fails_while_an_ingest_runs(server, store, token):
    done = Event()

    def keep_asking():
        statuses = []
        while not (done.is_set() and statuses):
            statuses.append(call(f"{server.url}/api/v1/lookup?website=zorvane.io", token)[0])
        return statuses

    with ThreadPoolExecutor(2) as clients:
        asking = [clients.submit(keep_asking) for _ in range(2)]
        try:
            store.ingest(duplicated_list(500, seed=4)[0], "crm")
        finally:
            done.set()
    assert {status for client in asking for status in client.result()} == {200}


@pytest.mark.filterwarnings("ignore:The inplace keyword")  # The package is older than pandas 3.
def test_the_reconciler_package_matches_a_column(server, token, id_of, monkeypatch):
    monkeypatch.setattr("numpy.NaN", float("nan"), raising=False)  # It is older than NumPy 2 too.
    mine = pd.DataFrame({"name": ["Okapi Freight", "Novel Ventures"], "site": ["okapifreight.com", "novelv.com"]})
    address = f"{server.url}/reconcile?token={token}"
    found = reconciler.reconcile(
        mine["name"], property_mapping={"website": mine["site"]}, reconciliation_endpoint=address
    )
    assert found["match"].tolist() == [True, False]
    assert found.iloc[0][["id", "type_id"]].tolist() == [id_of("1003"), "company"]


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_a_preview_shows_markup_as_text(server, token, id_of):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.goto(f"{server.url}/reconcile/preview/{id_of('a//b?c')}?token={token}")
        assert page.inner_text("h1") == "<img src=x onerror=alert(1)> & Sons"
        assert "<b>Boise</b>" in page.inner_text("dl")
        assert page.locator("img, b").count() == 0
