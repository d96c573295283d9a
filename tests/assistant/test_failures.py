"""Weak models, errors, limits and kills."""

import socket
from itertools import count
from threading import Barrier

import pytest
from chat_server import completion, records_in, replying

import samefirm
from samefirm import SamefirmError

KEY = "sk-very-secret-key"


def every_file(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def after_the_exam(plan, wise, script):
    """Let the server answer the exam well, and then follow the script."""
    exam, good = plan.requests[: plan.as_dict()["exam_requests"]], wise.script
    wise.script = lambda body: (good if body["messages"] in exam else script)(body)


def always_the_first(body):
    return 200, {}, completion("\n".join(f"{number} a: alike" for number, *_ in records_in(body)))


@pytest.mark.parametrize(
    "script",
    [
        replying(lambda *_: True),
        replying(lambda *_: False),
        replying(lambda *_: None),
        always_the_first,
        lambda _: (200, {}, completion("I am a helpful assistant.")),
    ],
)
def test_a_model_that_fails_the_exam_changes_nothing(results, serve, command_line, script):
    server, before = serve(script), every_file(results)
    status, _, errors = command_line("assist", results, "--url", server.url, "--llm", "weak", "--yes")
    assert status == 2 and "weak failed the exam" in errors
    assert len(server.seen) <= 3 and every_file(results) == before


def test_a_model_that_cannot_follow_the_instructions_costs_one_request(results, serve):
    server = serve(lambda _: (200, {}, completion("Here is a list of businesses.")))
    with pytest.raises(SamefirmError, match="found 0 of 5 sure matches"):
        samefirm.assist(results, server.url, "weak", yes=True)
    assert len(server.seen) == 1


def test_a_model_that_contradicts_people_fails(results, wise, vendors, lines):
    queue = [(line["left_id"], line["right_id"]) for line in lines(results / "review.csv")[:8]]
    opposite = [f"{a},{b},{'different' if vendors.company[a] == vendors.company[b] else 'same'}" for a, b in queue]
    (results / "decisions.csv").write_text("\n".join(["left_id,right_id,decision", *opposite]))
    with pytest.raises(SamefirmError, match=r"contradicted \d of \d answers of people"):
        samefirm.assist(results, wise.url, "wise", yes=True)


def test_a_wrong_key_is_tried_once_and_never_shown(results, serve, command_line, monkeypatch):
    monkeypatch.setenv("SAMEFIRM_LLM_KEY", KEY)
    server = serve(lambda _: (401, {}, {"error": {"message": f"Incorrect key {KEY}"}}))
    status, out, errors = command_line("assist", results, "--url", server.url, "--llm", "any", "--yes")
    assert status == 2 and errors.endswith(f"Error: {server.url} refused the key in SAMEFIRM_LLM_KEY.\n")
    assert KEY not in out + errors and [headers["Authorization"] for headers, _ in server.seen] == [f"Bearer {KEY}"]


def test_a_key_is_saved_nowhere_even_if_the_model_repeats_it(results, serve, vendors):
    def script(body):
        status, headers, content = replying(vendors.verdict)(body)
        return status, headers, completion(content["choices"][0]["message"]["content"].replace("about", KEY))

    plan = samefirm.assist(results, serve(script).url, "wise", key=KEY)
    assert KEY not in f"{plan}{plan.as_dict()}{plan.run().as_dict()}"
    assert not any(KEY.encode() in content for content in every_file(results).values())


def test_an_account_with_another_provider_is_not_sent_along(results, wise, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    samefirm.assist(results, wise.url, "wise", yes=True, limit=4)
    assert not any(KEY in str(headers) for headers, _ in wise.seen)


def test_a_dead_server_gets_one_message(results):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(SamefirmError, match=r"^http://127\S+ cannot be reached\. Check --url"):
            samefirm.assist(results, f"http://127.0.0.1:{closed.getsockname()[1]}/v1", "any", yes=True)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((404, {}, {"error": {"message": "No such model"}}), "status 404: No such model. Check --llm typo"),
        ((400, {}, {"error": {"message": f"Bad {KEY}"}}), r"status 400: Bad \*\*\*\.$"),
        ((200, {}, "<html>A home page</html>"), "did not reply with a chat completion"),
    ],
)
def test_a_server_that_is_not_what_was_meant_is_named(results, serve, reply, message):
    with pytest.raises(SamefirmError, match=message):
        samefirm.assist(results, serve(lambda _: reply).url, "typo", yes=True, key=KEY)


def test_a_redirect_is_not_followed(results, serve, wise):
    server = serve(lambda _: (307, {"Location": f"{wise.url}/chat/completions"}, {}))
    with pytest.raises(SamefirmError, match="status 307"):
        samefirm.assist(results, server.url, "wise", yes=True)
    assert not wise.seen


@pytest.mark.parametrize("url", ["localhost:8080", "ftp://host/v1", "http://", "http://a:port/", f"http://h/?k={KEY}"])
def test_a_faulty_address_is_refused_without_being_quoted(results, url):
    with pytest.raises(SamefirmError, match="--url must") as refusal:
        samefirm.assist(results, url, "any")
    assert KEY not in str(refusal.value)


def test_requests_run_side_by_side_and_wait_out_a_rate_limit(results, wise):
    plan, good, together, number = (
        samefirm.assist(results, wise.url, "wise", parallel=2),
        wise.script,
        Barrier(2),
        count(),
    )

    def script(body):
        if next(number) < 2:
            together.wait(20)
            return 429, {"Retry-After": "0.05"}, {}
        return good(body)

    after_the_exam(plan, wise, script)
    result = plan.run()
    assert result.unanswered == 0 and len(wise.seen) == result.usage.requests + 2 and not together.broken


def test_runs_with_a_limit_go_on_from_each_other(results, wise):
    with pytest.raises(SamefirmError, match="The exam alone takes 3 requests"):
        samefirm.assist(results, wise.url, "wise", limit=3)
    first = samefirm.assist(results, wise.url, "wise", limit=4, yes=True)
    assert len(wise.seen) == 4 and first.unanswered > 0 < first.same + first.different
    assert samefirm.assist(results, wise.url, "wise", yes=True).unanswered == 0


@pytest.mark.parametrize("by", ["an error", "the caller"])
def test_a_stopped_run_changes_no_result_and_pays_for_nothing_twice(results, wise, contents, by):
    plan, before, good, number = (
        samefirm.assist(results, wise.url, "wise", parallel=2),
        contents(results),
        wise.script,
        count(),
    )
    total, seen = len(plan.requests), []

    def progress(usage):
        seen.append(usage)
        if by == "the caller" and usage.requests == 5:
            raise KeyboardInterrupt

    if by == "an error":
        after_the_exam(plan, wise, lambda body: (402, {}, {}) if next(number) == 2 else good(body))
    with pytest.raises(SamefirmError if by == "an error" else KeyboardInterrupt):
        plan.run(progress)
    assert contents(results) == before and seen[-1].planned == total > seen[-1].requests
    with (results / ".samefirm/assistant.jsonl").open("a") as journal:
        journal.write('\n{"version": 1, "verdi')  # as a kill leaves it
    stop = len(wise.seen)
    result = samefirm.assist(results, wise.url, "wise", yes=True)
    # What is left is packed afresh, perhaps into a request less. Only a refused request's records are sent again.
    assert result.unanswered == 0 and seen[-1].requests + result.usage.requests <= total
    first, second = (
        {str((body["messages"][0], record[1:])) for _, body in some for record in records_in(body)}
        for some in (wise.seen[:stop], wise.seen[stop:])
    )
    assert len(first & second) <= (10 if by == "an error" else 0)


@pytest.mark.parametrize("reply", [(400, {}, {}), (200, {}, completion("No.")), (200, {}, {"choices": []})])
def test_one_refused_or_unreadable_reply_spoils_only_its_own_pairs(results, wise, reply):
    plan, good, number = samefirm.assist(results, wise.url, "wise"), wise.script, count()
    after_the_exam(plan, wise, lambda body: good(body) if next(number) else reply)
    result = plan.run()
    assert 0 < result.unanswered < result.same + result.different
