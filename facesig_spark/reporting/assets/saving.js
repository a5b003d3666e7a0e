// The files that the page saves: verdicts for `facesig verdicts`, and claims to send.

// As in sources/cells/spreadsheet_text.py, which takes the apostrophe off again.
const FORMULA = /^['\s]*[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]/;

function download(name, header, rows) {
  // Every cell is quoted, because some spreadsheets also split at semicolons and tabs.
  const cell = (value) => {
    const text = typeof value === "string" && FORMULA.test(value) ? `'${value}` : `${value ?? ""}`;
    return `"${text.replaceAll('"', '""')}"`;
  };
  // The byte order mark tells Excel that this is UTF-8.
  const lines = [header, ...rows].map((cells) => `${cells.map(cell)}\n`);
  const link = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  d3.create("a").attr("href", link).attr("download", name).node().click();
}

class Saving {
  constructor({ pairs, claim_columns }, marks) {
    Object.assign(this, { pairs: pairs.filter(isMarkable), marks, claimColumns: claim_columns });
    d3.select("#claims").on("click", () => this.saveClaims());
    d3.select("#save").on("click", () => this.saveVerdicts());
    d3.select("#reviewer")
      .property("value", this.reviewer)
      .on("input", ({ target }) => marks.set("reviewer", target.value));
  }

  get reviewer() {
    return this.marks.get("reviewer") ?? "";
  }

  marked() {
    return this.pairs.filter((pair) => this.marks.own(pair));
  }

  count() {
    const marked = this.marked().length;
    d3.select("#save").property("disabled", !marked);
    d3.select("#marked").text(`${whole(marked)} marked`);
    const claims = this.claims().length;
    d3.select("#claims")
      .property("disabled", !claims)
      .text(`Save claims (${whole(claims)})`);
  }

  // Of the confirmed copies. An upload that matches several duplicates of a programme is one claim.
  claims() {
    const drafts = this.pairs
      .filter((pair) => pair.claims && !pair.allowed && this.marks.of(pair) === COPY)
      .flatMap((pair) => pair.claims.map((draft) => ({ ...draft, pair })));
    const best = (same) => d3.least(same, (draft) => draft.preference);
    return [...d3.rollup(drafts, best, (draft) => draft.claim).values()];
  }

  saveClaims() {
    const rows = this.claims().map(({ cells, pair }) => {
      const [row, mark] = [JSON.parse(cells), this.marks.own(pair)];
      if (mark) Object.assign(row, { ...mark, reviewer: this.reviewer, note: mark.note });
      return this.claimColumns.map((name) => row[name]);
    });
    download("claims.csv", this.claimColumns, rows);
  }

  saveVerdicts() {
    const isDedup = KIND === "dedup";
    const rows = this.marked().map((pair) => {
      const { verdict, note } = this.marks.own(pair);
      return isDedup
        ? [pair.video_id, pair.query_id, verdict === COPY ? "yes" : "no", this.reviewer, note]
        : [pair.query_id, pair.video_id, verdict, this.reviewer, note, pair.query_footage];
    });
    const header = isDedup
      ? ["video_a", "video_b", "duplicates", "reviewer", "note"]
      : ["query_id", "video_id", "verdict", "reviewer", "note", "query_footage"];
    download("verdicts.csv", header, rows);
  }
}
