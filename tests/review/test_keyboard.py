from playwright.sync_api import expect

from medsift.stream_app.review.learning import read_reviews
from tests.support.review import Client, an_answer, shown

expect.set_options(timeout=60_000)


def open_queue(tab, feed, url, count):
    for number in range(1, count + 1):
        feed.judge(an_answer(f"a{number}"), score=number / 10)
    shown(Client(url), f"a{count}", 'id="answer"')
    shown(Client(url), f"a{count}")
    tab.goto(url)
    tab.keyboard.press("n")
    reaches(tab, "a1")


def reaches(tab, answer_id):
    expect(tab.locator("h1")).to_have_text(answer_id)
    tab.wait_for_load_state()


def decisions(settings):
    return {each.verdict.answer_id: each.verdict.action for each in read_reviews(settings)}


def test_each_step_of_a_review_takes_one_key(tab, settings, feed, url):
    open_queue(tab, feed, url, 3)
    for key in "129p":
        tab.keyboard.press(key)
    reaches(tab, "a2")
    (review,) = read_reviews(settings)
    assert (review.verdict.topics, review.verdict.resource) == (("diagnosis",), "research")

    tab.keyboard.press("s")
    reaches(tab, "a3")
    tab.keyboard.press("u")
    reaches(tab, "a1")
    tab.keyboard.press("Shift+B")
    reaches(tab, "a3")

    tab.locator("[value=diagnosis]").press("Enter")
    tab.keyboard.press("Control+b")
    tab.keyboard.press("/")
    tab.keyboard.type("pbs")
    expect(tab.get_by_role("search").get_by_role("textbox")).to_have_value("pbs")
    assert decisions(settings) == {"a1": "block"}


def test_keys_work_under_an_input_method_and_a_held_one_decides_once(tab, settings, feed, url):
    open_queue(tab, feed, url, 3)
    devtools = tab.context.new_cdp_session(tab)

    def send(kind, **details):
        pinyin = {"key": "Process", "code": "KeyB", "windowsVirtualKeyCode": 229}
        devtools.send("Input.dispatchKeyEvent", {"type": kind, **pinyin, **details})

    send("rawKeyDown")
    for _ in range(20):  # some input methods do not mark repeats
        send("rawKeyDown")
    send("keyUp")
    reaches(tab, "a2")
    for _ in range(20):  # a key that was down before this answer appeared
        send("rawKeyDown", autoRepeat=True)
    send("keyUp")
    tab.keyboard.press("p")
    reaches(tab, "a3")
    assert decisions(settings) == {"a1": "block", "a2": "publish"}


def test_an_empty_queue_shows_new_work_by_itself(tab, feed, url):
    tab.clock.install()
    tab.goto(url)
    feed.judge(an_answer())
    shown(Client(url), "a1")
    tab.clock.fast_forward(5000)
    expect(tab.get_by_text("Start reviewing")).to_be_visible()
