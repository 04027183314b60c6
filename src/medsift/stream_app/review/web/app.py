"""The Flask application: what every request passes through, and signing in."""

import re
import sqlite3

import structlog
from flask import Flask, Response, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from jinja2 import StrictUndefined
from werkzeug.exceptions import HTTPException, TooManyRequests

from medsift.stream_app.logs import describe
from medsift.stream_app.review.desk import Desk
from medsift.stream_app.review.follower import Follower
from medsift.stream_app.review.web.access import SESSION_COOKIE, Gate
from medsift.stream_app.review.web.pages import Pages
from medsift.stream_app.review.web.wording import LANGUAGES, Wording
from medsift.stream_app.settings import Settings

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LANGUAGE_COOKIE = "medsift_language"
_OWN_PATH = re.compile(r"/[a-z]*(\?[!-~]*)?")


def create_app(settings: Settings, gate: Gate, follower: Follower, desk: Desk) -> Flask:
    app = Flask(__name__)
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.add_template_filter("{:,}".format, "number")
    app.add_template_filter("{:.0%}".format, "percent")
    app.jinja_env.globals["has_sign_in"] = gate.has_sign_in
    Pages(settings, follower, desk).add_to(app)
    if gate.has_sign_in:
        _add_sign_in(app, gate)

    @app.before_request
    def admit() -> ResponseReturnValue | None:
        g.t = Wording(_language(), settings.input.zone)
        if request.endpoint == "health":
            return None
        gate.check(request)
        g.reviewer = gate.reviewer(request)
        if g.reviewer is None and request.endpoint not in ("static", "sign_in"):
            return _sign_in_form(request.full_path if request.method == "GET" else "/", None, 401)
        return None

    @app.get("/healthz")
    def health() -> ResponseReturnValue:
        return Response("ok\n", mimetype="text/plain")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if request.endpoint != "static":
            response.headers["Cache-Control"] = "no-store"
        if (chosen := request.args.get("lang", "")) in LANGUAGES:
            response.set_cookie(
                _LANGUAGE_COOKIE, chosen, 365 * 86400, httponly=True, samesite="Lax"
            )
        return response

    @app.errorhandler(Exception)
    def explain(error: Exception) -> ResponseReturnValue:
        if isinstance(error, HTTPException):
            status = error.code or 500
            detail = error.description if status in (400, 403) else None
        else:
            structlog.get_logger().error("review_page_failed", error=describe(error))
            status, detail = 503 if isinstance(error, sqlite3.Error) else 500, None
        return render_template("problem.html", status=status, detail=detail), status

    return app


def _language() -> str:
    for chosen in (request.args.get("lang"), request.cookies.get(_LANGUAGE_COOKIE)):
        if chosen in LANGUAGES:
            return chosen
    asked = (tag[:2].lower() for tag in request.accept_languages.values())
    return next((language for language in asked if language in LANGUAGES), LANGUAGES[0])


def _add_sign_in(app: Flask, gate: Gate) -> None:
    @app.post("/sign-in")
    def sign_in() -> ResponseReturnValue:
        wanted = request.form.get("next", "")
        try:
            token = gate.sign_in(request, request.form["name"].strip(), request.form["password"])
        except TooManyRequests:
            return _sign_in_form(wanted, "too_many", 429)
        if token is None:
            return _sign_in_form(wanted, "wrong", 401)
        response = redirect(wanted if _OWN_PATH.fullmatch(wanted) else "/", 303)
        secure = (request.origin or "").startswith("https:")
        response.set_cookie(SESSION_COOKIE, token, httponly=True, samesite="Lax", secure=secure)
        return response

    @app.post("/sign-out")
    def sign_out() -> ResponseReturnValue:
        gate.sign_out(request)
        response = redirect("/", 303)
        response.delete_cookie(SESSION_COOKIE)
        return response


def _sign_in_form(wanted: str, problem: str | None, status: int) -> ResponseReturnValue:
    return render_template("sign_in.html", wanted=wanted, problem=problem), status
