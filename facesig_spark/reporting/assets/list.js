// The list. Only the rows in view exist as elements, so its length costs nothing to scroll.

const ROW_PIXELS = 54;
const collator = new Intl.Collator(undefined, { numeric: true });
const byId = (side) => (a, b) =>
  !idOf(a, side) - !idOf(b, side) || collator.compare(idOf(a, side), idOf(b, side));
const ORDERS = new Map([
  ["Strongest", (a, b) => a.place - b.place],
  ["Weakest", (a, b) => b.is_copy - a.is_copy || b.place - a.place],
  ["Longest", (a, b) => (b.seconds ?? 0) - (a.seconds ?? 0)],
  ...SIDES.map((side) => [`${ROLES[side]} id`, byId(side)]),
]);
const folded = (text) => text.normalize("NFKC").toLowerCase();

class List {
  constructor(pairs, marks, onChoose) {
    Object.assign(this, { pairs, marks, onChoose, sorted: pairs });
    this.box = document.querySelector("#list");
    this.texts = pairs.map((pair) => folded(`${pair.query_key}\n${pair.video_id ?? ""}`));
    this.filters = this.filtersOf(pairs);
    const offer = (id, names) =>
      d3
        .select(id)
        .selectAll("option")
        .data(names)
        .join("option")
        .text(capitalised)
        .attr("value", String);
    offer("#filter", this.filters.keys());
    offer("#sort", ORDERS.keys());

    d3.selectAll("#search, #filter").on("input", () => this.refresh());
    d3.select("#sort").on("input", ({ target }) => {
      this.sorted = pairs.toSorted(ORDERS.get(target.value));
      this.refresh();
    });
    d3.selectAll("[data-filter]").on("click", ({ target }) => {
      d3.select("#filter").property("value", target.dataset.filter).dispatch("input");
    });
    d3.select(this.box)
      .on("scroll", () => this.paint())
      .on("keydown", (event) => this.onKey(event));
  }

  filtersOf(pairs) {
    const reasons = d3
      .selectAll("[data-filter]")
      .nodes()
      .map((button) => button.dataset.filter);
    const labels = new Set([...pairs.map((pair) => pair.verdict), ...reasons]);
    return new Map([
      ["all", () => true],
      ...[...labels].map((label) => [
        label,
        (pair) => pair.verdict === label || pair.reason === label,
      ]),
      ["not marked", (pair) => pair.video_id !== undefined && !this.marks.of(pair)],
      ...["right", "wrong"].map((mark) => [
        `marked ${mark}`,
        (pair) => this.marks.of(pair) === mark,
      ]),
    ]);
  }

  refresh() {
    const words = folded(d3.select("#search").property("value")).split(" ").filter(Boolean);
    const passes = this.filters.get(d3.select("#filter").property("value"));
    const isFound = (pair) => words.every((word) => this.texts[pair.place].includes(word));
    this.shown = this.sorted.filter((pair) => passes(pair) && isFound(pair));
    d3.select("#shown").text(`${whole(this.shown.length)} of ${whole(this.pairs.length)} results`);
    d3.select("#rows").style("height", `${this.shown.length * ROW_PIXELS}px`);
    this.choose(0);
  }

  choose(index) {
    this.index = Math.max(0, Math.min(this.shown.length - 1, index));
    const [box, top] = [this.box, this.index * ROW_PIXELS];
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, top + ROW_PIXELS - box.clientHeight));
    this.paint();
    this.onChoose(this.shown[this.index]);
  }

  onKey(event) {
    const page = Math.floor(this.box.clientHeight / ROW_PIXELS);
    const steps = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    if (!(event.key in steps)) return;
    event.preventDefault();
    this.choose(this.index + steps[event.key]);
  }

  paint() {
    const first = Math.floor(this.box.scrollTop / ROW_PIXELS);
    const last = Math.min(this.shown.length, first + Math.ceil(innerHeight / ROW_PIXELS) + 1);
    const rows = d3.select("#rows").selectChildren().data(d3.range(first, last)).join("div");
    rows
      .attr("class", "row")
      .attr("role", "option")
      .attr("id", (index) => `row-${index}`)
      .attr("aria-selected", (index) => index === this.index)
      .attr("aria-posinset", (index) => index + 1)
      .attr("aria-setsize", this.shown.length)
      .style("top", (index) => `${index * ROW_PIXELS}px`)
      .on("click", (_, index) => this.choose(index));
    rows
      .selectChildren()
      .data((index) => this.cellsOf(this.shown[index]))
      .join("span")
      .attr("class", ([, style]) => style)
      .text(([text]) => text);
    d3.select(this.box).attr(
      "aria-activedescendant",
      this.shown.length ? `row-${this.index}` : null,
    );
  }

  cellsOf(pair) {
    const mark = { right: "✓ right", wrong: "✗ wrong" }[this.marks.of(pair)];
    return [
      [pair.query_id, "id"],
      [verdictOf(pair), `verdict ${pair.is_copy ? "is-copy" : ""}`],
      [pair.video_id ?? pair.reason, "muted"],
      mark ? [mark, "id"] : [pair.seconds === undefined ? "" : clock(pair.seconds), "muted"],
    ];
  }
}
