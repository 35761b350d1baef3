"""The site, as files and in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from flightrules.model.scope import Scope
from tests.support import ACCEPTED, CONTRACT, refused, rfc_text, rule_path, rule_text, undecided

HOSTILE = (
    "<script>document.title='owned'</script> <img src=x onerror=\"document.title='owned'\">\n\n"
    "[run](javascript:document.title='owned') [mixed](JaVa&#x53;cript:x) ![remote](http://127.0.0.1:9/a.png)\n\n"
    "[sibling](TS.md) ![local](../flow.svg) ![secret](../../../../secret.png)\n\n"
    "```python bad path=src/a.py\neval(x)\n```\n"
)
SCOPES = {"R-1": ["src"], "TS": ["*.{ts,tsx}", "!web/gen"], "ROUTE": ["app/[id]/**", "services/*/src"], "ALL": []}
CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)


@pytest.fixture
def site(repo, tmp_path):
    files = {rule_path(name): rule_text(name, when_paths=str(scope), pattern="never") for name, scope in SCOPES.items()}
    files |= {
        "standards/pack.toml": CONTRACT + "[flightrules]\nunsignedDecisions = true\n",
        rule_path(): rule_text(
            statement="No `eval` </script><b>here</b>.", body=HOSTILE, waivable="true", domains="[security]"
        ),
        "standards/rfcs/main/flow.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>',
        "secret.png": "",
        "standards/rfcs/new/rfc.md": rfc_text("RFC-2", status="draft", owner="web"),
        rule_path("IDEA"): rule_text("IDEA", rfc="RFC-2", level="should", statement="Prefer short names."),
    }
    repo.start(files).commit({"src/a.py": "eval(1)\n"}).check("--record", tmp_path / "records")
    repo.check("--all", "--record", tmp_path / "records")
    repo.run("standards", "waive", "--rule", "R-1", "--reason", "<i>Vendor</i>", "--expires", "3d", "--yes")
    (tmp_path / "backtest").write_text(repo.text("standards", "backtest", "--against", "HEAD", "--format", "json").out)
    ran = repo.run(
        "standards", "site", tmp_path / "site", "--metrics", tmp_path / "records", "--backtest", tmp_path / "backtest"
    )
    assert ran.verdict == ACCEPTED
    return tmp_path / "site"


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("Chromium is not on PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, site):
    """Any error, or any request that is not for a file, fails the test."""
    context = browser.new_context(offline=True)
    opened, trouble = context.new_page(), []
    opened.on("pageerror", trouble.append)
    opened.on("console", trouble.append)
    opened.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
    opened.goto((site / "index.html").as_uri())
    yield opened
    context.close()
    assert trouble == []


def shown(page):
    return page.locator("#results a").all_inner_texts()


def test_search_and_filters(page):
    assert shown(page) == ["ALL", "IDEA", "R-1", "ROUTE", "TS"]
    for name, value, expected in (
        ("status", "draft", "IDEA"),
        ("level", "should", "IDEA"),
        ("domain", "security", "R-1"),
        ("owner", "web", "IDEA"),
    ):
        page.select_option(f"[name={name}]", value)
        assert shown(page) == [expected]
        page.select_option(f"[name={name}]", "")
    page.fill("[name=q]", "NAMES short")
    page.wait_for_url(lambda url: "short" in url, wait_until="commit")
    page.reload()
    assert shown(page) == ["IDEA"]


def test_the_path_box_agrees_with_the_resolver(page):
    for path in (
        "src",
        "src/a.ts",
        "src2/a",
        "web/gen/a.ts",
        "web/.a.tsx",
        "a.ts/b",
        "app/[id]/p",
        "app/d/p",
        "services/a/src/b",
        "services/src",
    ):
        page.fill("[name=path]", f"./{path}")
        assert shown(page) == sorted(name for name, scope in SCOPES.items() if Scope(tuple(scope)).matches(path)), path


def test_it_works_by_keyboard_alone(page):
    page.keyboard.press("/")
    page.keyboard.type("R-1")
    for _ in range(6):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_url("**/rules/R-1.html")
    assert page.inner_text("h1").startswith("R-1")


def test_what_users_wrote_stays_text(page, site):
    assert ("</script><b>here</b>" in page.inner_text("#results"), "<i>Vendor</i>" in page.inner_text(".notice")) == (
        True,
        True,
    )
    page.goto((site / "rules/R-1.html").as_uri())
    assert ("owned" in page.title(), page.locator("main script, main b, main i").count()) == (False, 0)
    assert all(
        text in page.inner_text(".prose")
        for text in ("<script>", "[run](javascript:", "[image: remote]", "[image: secret]")
    )
    assert page.eval_on_selector_all(".prose a", "links => links.map(a => a.getAttribute('href'))") == [
        "../rules/TS.html"
    ]
    assert page.eval_on_selector_all(".prose img", "images => images.map(image => image.naturalWidth)") == [9]


def test_a_rules_page_has_examples_history_and_charts(page, site):
    page.goto((site / "rules/R-1.html").as_uri())
    assert page.locator("h2").all_inner_texts() == ["Rationale", "Waivers", "Metrics", "Backtest", "History"]
    assert (page.inner_text("figure.bad figcaption"), page.locator("ol.rows li").count()) == (
        "Breaks the rule: src/a.py",
        2,
    )
    assert (page.locator("svg.bar").count(), page.locator(".trend svg").count()) == (7, 1)


@pytest.mark.parametrize("name", ["index.html", "rules/R-1.html", "rfcs/RFC-1.html", "evidence.html"])
def test_each_page_fits_a_phone_in_light_and_dark(page, site, name):
    page.set_viewport_size({"width": 340, "height": 640})
    page.goto((site / name).as_uri())
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert (page.evaluate("document.documentElement.scrollWidth"), len(backgrounds)) == (340, 2)


def test_rebuilding_removes_only_its_own_stale_pages(repo, site):
    (site / "CNAME").write_text("mine")
    repo.write({rule_path("IDEA"): None}).run("standards", "site", site)
    assert ((site / "rules/IDEA.html").exists(), (site / "CNAME").exists(), (site / "rules/TS.html").exists()) == (
        False,
        True,
        True,
    )


def test_a_folder_that_is_not_ours_is_refused(repo):
    assert repo.run("standards", "site", "src").verdict == refused("already-exists")
    assert (
        repo.run("standards", "site", "").verdict
        == repo.run("standards", "site", "standards/rfcs/out").verdict
        == undecided("usage")
    )
    assert repo.run("standards", "site", "out", "--backtest", "README.md").verdict == undecided("usage")


def test_ids_that_a_file_system_would_confuse_get_their_own_pages(repo):
    repo.write({rule_path("a"): rule_text("r-1"), rule_path("b"): rule_text("..")}).run("standards", "site", "out")
    assert len({path.name.lower() for path in (repo.root / "out/rules").glob("[!.]*.html")}) == 3
