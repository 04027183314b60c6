"""Turns a reviewer's choice into records, unless what the reviewer saw is out of date."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal

import msgspec
from msgspec.structs import replace

from medsift.errors import BrokerError, MedsiftError
from medsift.model_store.labels import TOPICS, Resource, Topic
from medsift.stream_app.kafka.records import Outgoing, verdict_records
from medsift.stream_app.policy import Policy, load_policy
from medsift.stream_app.review.follower import Follower
from medsift.stream_app.review.index.items import Item, find_item, find_profile, newest_verdict
from medsift.stream_app.review.ledger import Ledger
from medsift.stream_app.reviews import Decision, Review
from medsift.stream_app.settings import Settings
from medsift.stream_app.verdicts import Verdict

Refusal = Literal["unknown", "edited", "overtaken", "no_text", "erased", "not_yours", "no_policy"]

_UNDO_DEPTH = 20


class Refused(MedsiftError):
    """Nothing was written."""

    def __init__(self, why: Refusal) -> None:
        super().__init__(why)
        self.why = why


class Seen(msgspec.Struct, frozen=True, kw_only=True):
    """The text and the decision that were on the reviewer's screen."""

    answer_id: str
    content_hash: str
    revision: str


class Choice(Seen, frozen=True, kw_only=True):
    action: Literal["publish", "block"]
    topics: frozenset[Topic] = frozenset()
    resource: Resource | None = None


class Desk:
    def __init__(self, settings: Settings, follower: Follower) -> None:
        self._settings = settings
        self._follower = follower
        self._ledger = Ledger(settings)
        self._turn = threading.Lock()

    def decide(self, reviewer: str, choice: Choice) -> None:
        now = datetime.now(UTC)

        def revise(item: Item, judged: Verdict) -> Review:
            if item.answer is None and choice.action == "publish":
                raise Refused("no_text")
            with self._follower.index.reading() as db:
                profile = find_profile(db, judged.physician_id)
                newest = newest_verdict(db) or judged
            policy = load_policy(self._settings.policy)
            # Observe-only mode may have ended since the answer was judged.
            enforced = not policy.observe_only if self._settings.policy else newest.enforced
            earlier: tuple[Decision, ...] = ()
            if old := item.review:
                replaced = Decision(
                    reviewer=old.reviewer, decided_at=old.decided_at, verdict=old.verdict
                )
                earlier = (*old.earlier, replaced)[-_UNDO_DEPTH:]
            return Review(
                reviewer=reviewer,
                decided_at=now,
                verdict=replace(self._verdict(judged, choice, policy), enforced=enforced),
                model_verdict=judged,
                answer=item.answer,
                sample_rate=item.sample_rate,
                judged_at=item.judged_at,
                profile=profile,
                earlier=earlier,
            )

        self._change(choice, revise)

    def undo(self, reviewer: str, seen: Seen) -> None:
        """Restore the decision before this reviewer's, or else the model's verdict."""

        def revise(item: Item, _: Verdict) -> Review | None:
            if item.erased:
                raise Refused("erased")
            if item.review is None or item.review.reviewer != reviewer:
                raise Refused("not_yours")
            if not item.review.earlier:
                return None
            *earlier, before = item.review.earlier
            restored = msgspec.structs.asdict(before)
            return replace(item.review, **restored, answer=item.answer, earlier=tuple(earlier))

        self._change(seen, revise)

    def _change(self, seen: Seen, revise: Callable[[Item, Verdict], Review | None]) -> None:
        sent: set[str] = set()

        def prepare() -> list[Outgoing]:
            self._follower.catch_up()
            with self._follower.index.reading() as db:
                item = find_item(db, seen.answer_id, seen.content_hash)
            if item is None or item.model_verdict is None:
                raise Refused("unknown")
            if item.revision in sent:
                return []
            if not item.current:
                raise Refused("edited")
            if item.revision != seen.revision:
                raise Refused("overtaken")
            review = revise(item, item.model_verdict)
            sent.add(review.decided_at.isoformat() if review else "")
            topics = self._settings.topic
            stored = msgspec.json.encode(review) if review else None
            return [
                Outgoing(topics.reviews, item.key, stored),
                *verdict_records(topics, review.verdict if review else item.model_verdict),
            ]

        with self._turn:
            self._ledger.write(prepare)
            with suppress(BrokerError):  # it has landed; this only lets the next page show it
                self._follower.catch_up()

    def _verdict(self, judged: Verdict, choice: Choice, policy: Policy) -> Verdict:
        verdict = replace(
            judged,
            action=choice.action,
            reasons=judged.reasons if choice.action == "block" else (),
            decided_by="reviewer",
        )
        if choice.topics != set(judged.topics):
            verdict = replace(verdict, topics=tuple(t for t in TOPICS if t in choice.topics))
        if choice.resource is None or choice.resource == judged.resource:
            return verdict
        if self._settings.policy is None and policy.id != judged.policy:
            raise Refused("no_policy")  # the worker has routes that this process was not given
        route = policy.route_for(choice.resource, judged.urgent_kind)
        return replace(verdict, resource=choice.resource, route=route, policy=policy.id)
