from playwright.sync_api import expect

from attn_pinn.store import jobs, keys
from benchmarks.cluster import until


def test_hundreds_of_jobs_are_searched_and_ticked_on_a_phone(tab, idle, store):
    for number in range(300):
        jobs.submit(store, keys.KEYLESS, jobs.Draft({}, f"Run {number:03} " + "of a long name " * 4))
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto(idle)
    expect(tab.locator(".legendtext").first).to_be_attached()
    until(
        lambda: tab.evaluate(
            "[document.body, document.querySelector('main')].every(e => e.scrollWidth <= 390)"
        )
    )
    tab.press("Jobs")
    tab.get_by_label("Compare Run 299").check()
    tab.press("Older")
    tab.get_by_label("Compare Run 250").check()
    tab.field("Search jobs").fill("007 run")
    expect(tab.locator(".jobs li")).to_have_count(1)
    tab.get_by_label("Compare Run 007").check()
    tab.reload()
    tab.press("Jobs")
    expect(tab.get_by_label("Compare Run 299")).to_be_checked()
    tab.press("Compare 3")
    expect(tab.locator("main .notice.idle")).to_contain_text(["Run 299", "Run 250", "Run 007"])
    expect(tab.locator("aside")).to_be_hidden()
