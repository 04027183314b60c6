"""The pages, and the forms that they post."""

import sqlite3
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import msgspec
import structlog
from flask import Flask, abort, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from medsift.errors import BrokerError, ConfigError
from medsift.model_store.labels import RESOURCES, TOPICS
from medsift.stream_app.review.desk import Choice, Desk, Refused, Seen
from medsift.stream_app.review.follower import Follower
from medsift.stream_app.review.index import items, lists
from medsift.stream_app.review.index.items import Item
from medsift.stream_app.review.index.lists import Selection
from medsift.stream_app.review.web import spans
from medsift.stream_app.review.web.attention import Attention
from medsift.stream_app.review.web.overview import PERIODS, overview
from medsift.stream_app.settings import Settings

Form = TypeVar("Form")

_UNDO_OFFERED = timedelta(hours=1)


class Pages:
    def __init__(self, settings: Settings, follower: Follower, desk: Desk) -> None:
        self._settings = settings
        self._follower = follower
        self._desk = desk
        self._attention = Attention()

    def add_to(self, app: Flask) -> None:
        app.get("/")(self.listing)
        for page in (self.item, self.next, self.habits, self.overview):
            app.get(f"/{page.__name__}")(page)
        for form in (self.decide, self.undo, self.skip, self.search):
            app.post(f"/{form.__name__}")(form)
        app.jinja_env.globals.update(
            link=link,
            stretches=spans.stretches,
            excerpt=spans.excerpt,
            PAGE_SIZE=lists.PAGE_SIZE,
            PERIODS=PERIODS,
            RESOURCES=RESOURCES,
            TOPICS=TOPICS,
        )

    def listing(self, notice: str | None = None, status: int = 200) -> ResponseReturnValue:
        selection = _selection()
        with self._follower.index.reading() as db:
            return self._render(
                db,
                "list.html",
                notice,
                status,
                items=lists.page_of(db, selection),
                total=lists.count(db, selection),
                reasons=lists.count_by_reason(db, selection),
                departments=lists.count_by_department(db, selection),
                flags=items.flags_of(db, selection.physician),
            )

    def item(self) -> ResponseReturnValue:
        return self._item(request.args["id"], request.args.get("version"))

    def next(self) -> ResponseReturnValue:
        """The worst answer that waits, even if it arrived a moment ago."""
        selection = replace(_selection(), list="queue", page=1)
        with self._follower.index.reading() as db:
            found = lists.first_of(db, selection, but=self._attention.passed_over(g.reviewer))
            if found:
                return _go("item", selection, id=found.answer_id)
            left = lists.count(db, selection)
        self._attention.forget_skips(g.reviewer)
        return _go("listing", selection, notice="only_skipped" if left else None)

    def habits(self) -> ResponseReturnValue:
        with self._follower.index.reading() as db:
            flags = lists.page_of_flags(db, _selection().page)
            return self._render(db, "habits.html", flags=flags, total=lists.flag_count(db))

    def overview(self) -> ResponseReturnValue:
        asked = request.args.get("period")
        period = next((each for each in PERIODS if each == asked), next(iter(PERIODS)))
        with self._follower.index.reading() as db:
            figures = overview(db, period, datetime.now(self._settings.input.zone))
            return self._render(db, "overview.html", period=period, figures=figures)

    def decide(self) -> ResponseReturnValue:
        choice = _read(Choice, {**request.form.to_dict(), "topics": request.form.getlist("topics")})
        return self._attempt(self._desk.decide, choice) or self._move_on(choice)

    def undo(self) -> ResponseReturnValue:
        seen = _read(Seen, request.form.to_dict())
        undone = _go("item", _selection(), id=seen.answer_id, notice="undone")
        return self._attempt(self._desk.undo, seen) or undone

    def skip(self) -> ResponseReturnValue:
        return self._move_on(_read(Seen, request.form.to_dict()), skipped=True)

    def search(self) -> ResponseReturnValue:
        """A post, since a reviewer may paste a patient's words, and those stay out of URLs."""
        wanted = request.form["id"].strip()
        with self._follower.index.reading() as db:
            if items.find_item(db, wanted):
                return _go("item", Selection("all"), id=wanted)
            for selection in (
                Selection("all", question=wanted),
                Selection("all", physician=wanted),
            ):
                if wanted and lists.count(db, selection):
                    return _go("listing", selection)
        return self.listing("not_found", 404)

    def _attempt(self, act: Callable[[str, Any], None], seen: Seen) -> ResponseReturnValue | None:
        """None if it worked; else the answer as it now stands, under the reason."""
        try:
            act(g.reviewer, seen)
        except Refused as refusal:
            return self._item(seen.answer_id, None, refusal.why, 409)
        except (BrokerError, ConfigError) as error:
            structlog.get_logger().error("decision_failed", problem=str(error))
            notice = "unconfirmed" if isinstance(error, BrokerError) else "bad_policy"
            return self._item(seen.answer_id, None, notice, 503)
        return None

    def _move_on(self, seen: Seen, skipped: bool = False) -> ResponseReturnValue:
        selection = _selection()
        with self._follower.index.reading() as db:
            item = items.find_item(db, seen.answer_id, seen.content_hash) or abort(404)
            if selection.list == "queue":
                if skipped:
                    self._attention.skip(g.reviewer, item.id)
                return self.next()
            if selection == Selection("all"):  # it was looked up, so no list goes on
                return _go("listing") if skipped else _go("item", selection, id=item.answer_id)
            following = lists.following(db, selection, item)
        if following is None or (selection.list == "decided" and not skipped):
            return _go("listing", selection)
        return _go("item", selection, id=following.answer_id)

    def _item(
        self, answer_id: str, version: str | None, notice: str | None = None, status: int = 200
    ) -> ResponseReturnValue:
        with self._follower.index.reading() as db:
            item = items.find_item(db, answer_id, version)
            if item is None:
                return self.listing("not_found", 404)
            self._attention.opened(g.reviewer, item.id)
            physician = item.model_verdict.physician_id if item.model_verdict else None
            profile = items.find_profile(db, physician)
            return self._render(
                db,
                "item.html",
                notice,
                status,
                item=item,
                missing=items.why_no_text(db, item, self._settings.topic.answers),
                versions=items.other_versions(db, item),
                profile=msgspec.to_builtins(profile),
                flags=items.flags_of(db, physician),
                also_open=self._attention.open_elsewhere(g.reviewer).get(item.id),
                total=lists.count(db, _selection()),
            )

    def _render(
        self,
        db: sqlite3.Connection,
        template: str,
        notice: str | None = None,
        status: int = 200,
        **context: object,
    ) -> ResponseReturnValue:
        asked = request.args.get("notice")
        page = render_template(
            template,
            selection=_selection(),
            notice=notice or (asked if asked in ("undone", "only_skipped") else None),
            refused=status != 200,
            waiting=lists.count(db, Selection()),
            urgent=lists.count(db, Selection(reason="urgent")),
            last=self._undoable(db),
            follower=self._follower,
            **context,
        )
        return page, status

    def _undoable(self, db: sqlite3.Connection) -> Item | None:
        return items.last_decided(db, g.reviewer, datetime.now(UTC) - _UNDO_OFFERED)


def link(page: str, selection: Selection | None = None, /, **changes: Any) -> str:
    """A page's address, with the list and filters that the reviewer is working through."""
    return url_for(page, **msgspec.to_builtins(selection or Selection()) | changes)


def _go(page: str, selection: Selection | None = None, **changes: Any) -> ResponseReturnValue:
    return redirect(link(page, selection, **changes), 303)


def _selection() -> Selection:
    return _read(Selection, {name: value.strip() for name, value in request.args.items()})


def _read(kind: type[Form], fields: Mapping[str, object]) -> Form:
    try:
        return msgspec.convert(fields, kind, strict=False)
    except msgspec.ValidationError:
        abort(400, "This is not a link or a form of the review page.")
