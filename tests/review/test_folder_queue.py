import socket

import pyarrow as pa
import pytest

import samefirm
from samefirm import SamefirmError
from samefirm.config import Config
from samefirm.review import serve
from samefirm.review.app import create_app
from samefirm.review.folder import open_folder
from samefirm.review.sitting import Sitting
from samefirm.tables import read_table, write_table

TOKEN = {"X-Token": "secret"}


def answer_first(folder, same=True):
    with open_folder(folder, Config()) as queue:
        queue.answer(queue.first(()).pair, same)
        return len(queue)


@pytest.fixture
def client(folder):
    with open_folder(folder, Config()) as queue:
        yield create_app(Sitting(queue), "secret").test_client()


def test_a_later_sitting_goes_on_where_the_last_stopped(folder):
    queue_before = (folder / "review.csv").read_bytes()
    assert [answer_first(folder, same) for same in (True, False, True)] == [2, 1, 0]
    saved = read_table(folder / "decisions.csv")
    assert saved["left_id"].to_pylist() == ["007", "2", "3"]
    assert saved["decision"].to_pylist() == ["same", "different", "same"]
    assert "'=Okapi" in (folder / "decisions.csv").read_text(encoding="utf-8")
    assert (folder / "review.csv").read_bytes() == queue_before


def test_a_column_added_by_hand_is_kept(folder):
    answer_first(folder)
    write_table(folder / "decisions.csv", read_table(folder / "decisions.csv").append_column("why", [["I phoned"]]))
    answer_first(folder)
    assert read_table(folder / "decisions.csv")["why"].to_pylist() == ["I phoned", ""]


def test_pairs_answered_in_a_spreadsheet_are_not_asked_again(folder):
    queue = read_table(folder / "review.csv").drop_columns("decision")
    write_table(folder / "review.csv", queue.append_column("decision", [["same", "", "different"]]))
    with open_folder(folder, Config()) as queue:
        assert (len(queue), queue.first(()).left.id) == (1, "2")
        assert "review.csv" in queue.advice


def test_in_a_link_one_same_settles_a_records_other_pairs(folder):
    queue = read_table(folder / "review.csv").drop_columns("right_id")
    write_table(folder / "review.csv", queue.append_column("right_id", [["a", "a", "c"]]))
    (folder / "links.csv").touch()
    assert answer_first(folder) == 1


def test_someone_elses_decisions_file_is_left_alone(folder):
    (folder / "decisions.csv").write_text("topic,outcome\nlunch,pizza\n")
    with pytest.raises(SamefirmError, match=r"decisions\.csv lacks the columns"):
        answer_first(folder)
    assert (folder / "decisions.csv").read_text() == "topic,outcome\nlunch,pizza\n"


def test_one_folder_has_one_page_at_a_time(folder):
    with open_folder(folder, Config()), pytest.raises(SamefirmError, match="Another samefirm"):
        answer_first(folder)


def test_dedupe_obeys_the_answers_and_keeps_their_file(tmp_path):
    vendors = pa.table({"website": ["tarnwick.com", "tarnwick.de"]})
    samefirm.dedupe(vendors, out=tmp_path)
    answer_first(tmp_path)
    answers = (tmp_path / "decisions.csv").read_bytes()
    assert len(samefirm.dedupe(vendors, out=tmp_path, decisions=tmp_path / "decisions.csv").companies) == 1
    assert (tmp_path / "decisions.csv").read_bytes() == answers


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"X-Token": "wröng"},
        TOKEN | {"Host": "other.example"},
        TOKEN | {"Host": "localhost.other.example:80"},
        TOKEN | {"Origin": "https://other.example"},
        TOKEN | {"Origin": "http://localhost:9"},
        TOKEN | {"Origin": "null"},
    ],
)
def test_strangers_can_neither_read_nor_answer(client, folder, headers):
    pair = client.post("/api/view", headers=TOKEN).json["question"]["pair"]
    assert client.post("/api/view", headers=headers).status_code == 403
    assert client.post("/api/same", headers=headers, json={"pair": pair}).status_code == 403
    assert not (folder / "decisions.csv").exists()


def test_a_tab_that_is_out_of_date_cannot_answer(client, folder):
    shown = {"pair": client.post("/api/view", headers=TOKEN).json["question"]["pair"]}
    assert client.post("/api/same", headers=TOKEN, json=shown).status_code == 200
    assert "out of date" in client.post("/api/different", headers=TOKEN, json=shown).json["error"]
    assert read_table(folder / "decisions.csv")["decision"].to_pylist() == ["same"]


@pytest.mark.parametrize("body", [[], {}, {"pair": 1}])
def test_a_malformed_request_is_refused(client, body):
    assert client.post("/api/same", headers=TOKEN, json=body).status_code == 400


def test_a_wrong_path_or_a_taken_port_gets_a_message(folder):
    with pytest.raises(SamefirmError, match="no results folder or store"):
        serve(folder / "typo", 0, False, Config())
    with pytest.raises(SamefirmError, match=r"holds no review\.csv"):
        serve(folder.parent, 0, False, Config())
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SamefirmError, match="in use"):
        serve(folder, taken.getsockname()[1], False, Config())
