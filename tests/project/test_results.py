import re
from pathlib import Path

RESULTS = (Path(__file__).parents[2] / "docs" / "results.md").read_text()
REPORT = re.compile(r"\[([\w-]+)#(\d+)\]\((.*?)\)")


def defect_rows():
    rows = []
    for table in re.findall(r"(?:^\|.*\n)+", RESULTS, re.MULTILINE):
        header, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        if "What happens" in header:
            rows += [dict(zip(header, cells, strict=True)) for cells in body]
    assert rows
    return rows


def test_each_defect_says_what_its_tracker_has():
    def is_looked_up(row):
        return row.get("Upstream") == "none found" or REPORT.search(row.get("Upstream", ""))

    assert [row["What happens"] for row in defect_rows() if not is_looked_up(row)] == []


def test_a_link_leads_to_the_report_that_it_names():
    for project, number, url in REPORT.findall(RESULTS):
        assert re.fullmatch(rf"https://github\.com/[\w-]+/{project}/(issues|pull)/{number}", url)


def test_the_order_that_kubernetes_chose_is_shown_as_intended():
    rows = [row for row in defect_rows() if "work-ends-in-time-during-outage" in row["`--case`"]]
    assert [row["Upstream"].startswith("**Intended:**") for row in rows if row.get("Kinds") == "batch Job"] == [True]
