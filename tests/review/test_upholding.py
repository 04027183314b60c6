"""A worker that judged a text before a decision on it may commit after that decision."""

import threading

from confluent_kafka import Producer
from msgspec.structs import replace

from medsift.stream_app.review.follower import Follower
from medsift.stream_app.review.server import open_page
from medsift.stream_app.review.upholder import Upholder
from tests.support.kafka import properties, read_json, wait_for
from tests.support.review import Client, an_answer, decide, outcomes, review_of, shown

BLOCKED, PUBLISHED = ("block", "reviewer"), ("publish", "model")


def wait_for_outcomes(settings, *expected):
    topic = settings.topic.moderation
    wait_for(lambda: outcomes(settings, topic) == [*expected], f"{expected}", timeout=30)


def blocked(feed, answer):
    review = review_of(answer, feed.judge(answer, "publish"), "block")
    feed.write(feed.topic.reviews, review.key, review)
    feed.write(feed.topic.moderation, answer.answer_id, review.verdict)
    return review


def test_a_late_verdict_of_the_model_does_not_publish_a_blocked_answer(settings, feed, url):
    feed.judge(an_answer(), "publish")
    client = Client(url)
    decide(client, shown(client, "a1"), "block")
    feed.judge(an_answer(), "publish")

    wait_for_outcomes(settings, PUBLISHED, BLOCKED, PUBLISHED, BLOCKED)
    assert outcomes(settings, feed.topic.routing) == [BLOCKED, BLOCKED]


def test_a_late_repeat_of_a_decision_does_not_outlast_its_undo(settings, feed, url):
    feed.judge(an_answer(), "review")
    client = Client(url)
    page = decide(client, shown(client, "a1"), "publish")
    decision = read_json(settings, feed.topic.moderation)[-1]
    client.post("/undo", **page.form("undo"))
    feed.write(feed.topic.moderation, "a1", decision)

    held, published = ("review", "model"), ("publish", "reviewer")
    wait_for_outcomes(settings, held, published, held, published, held)


def test_a_page_that_starts_later_mends_it_too(settings, feed):
    review = blocked(feed, an_answer())
    feed.write(feed.topic.moderation, "a1", replace(review.verdict, route="an-earlier-choice"))

    with open_page(settings):
        wait_for_outcomes(settings, PUBLISHED, BLOCKED, BLOCKED, BLOCKED)
    assert read_json(settings, feed.topic.moderation)[-1]["route"] == review.verdict.route


def sent_again(settings):
    with Follower(settings) as follower:
        follower.catch_up()
        Upholder(settings, follower).uphold()
    return outcomes(settings, settings.topic.routing)


def test_a_decision_that_stands_is_not_sent_again(settings, feed):
    blocked(feed, an_answer("obeyed"))
    blocked(feed, an_answer("overtaken"))
    feed.judge(an_answer("overtaken"), "publish")
    assert sent_again(settings) == [BLOCKED]


def test_a_decision_on_text_since_edited_is_not_sent_again(settings, feed):
    blocked(feed, an_answer())
    feed.judge(an_answer(), "publish")
    feed.judge(an_answer(answer="改过的回答。"), "publish")
    assert sent_again(settings) == []


def test_a_lost_review_is_not_taken_for_an_undo(settings, feed):
    review = review_of(an_answer(), feed.judge(an_answer(), "publish"), "block")
    feed.write(feed.topic.moderation, "a1", review.verdict)
    assert sent_again(settings) == []


def test_a_decision_behind_an_open_transaction_is_awaited(settings, feed):
    review = review_of(an_answer(), feed.judge(an_answer(), "publish"), "block")
    worker = Producer(properties(settings) | {"transactional.id": settings.topic_prefix})
    worker.init_transactions()
    worker.begin_transaction()
    worker.produce(feed.topic.moderation, b"{}")
    worker.flush()
    feed.write(feed.topic.reviews, review.key, review)
    feed.write(feed.topic.moderation, "a1", review.verdict)

    threading.Timer(3, worker.abort_transaction).start()
    assert sent_again(settings) == []
