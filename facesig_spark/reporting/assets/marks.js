// The reader's verdicts, and the file of them that `dedup --not-duplicates` takes.

class Marks {
  constructor(pairs, protectedIds) {
    this.pairs = pairs;
    this.cells = new Map(protectedIds);
    this.storageKey = `facesig-${document.body.dataset.identity}`;
    this.byPlace = new Map(this.stored((storage) => JSON.parse(storage.getItem(this.storageKey))));
    d3.select("#save").on("click", () => this.save());
    this.count();
  }

  // A sandboxed frame has no storage. There the marks last as long as the page.
  stored(use) {
    try {
      return use(localStorage);
    } catch {
      return undefined;
    }
  }

  // "right", "wrong" or undefined.
  of(pair) {
    const isCopy = this.byPlace.get(pair.place);
    return isCopy === undefined ? undefined : isCopy === pair.is_copy ? "right" : "wrong";
  }

  toggle(pair, mark) {
    if (this.of(pair) === mark) this.byPlace.delete(pair.place);
    else this.byPlace.set(pair.place, (mark === "right") === pair.is_copy);
    this.stored((storage) => storage.setItem(this.storageKey, JSON.stringify([...this.byPlace])));
    this.count();
  }

  count() {
    d3.select("#save").property("disabled", !this.byPlace.size);
    d3.select("#marked").text(`${whole(this.byPlace.size)} marked`);
  }

  save() {
    const rows = [...this.byPlace].map(([place, isCopy]) => {
      const ids = [this.pairs[place].video_id, this.pairs[place].query_id];
      return [...ids.map((id) => this.cells.get(id) ?? id), isCopy ? "yes" : "no"];
    });
    // Every cell is quoted, because some spreadsheets also split at semicolons and tabs.
    const line = (cells) => `${cells.map((cell) => `"${cell.replaceAll('"', '""')}"`)}\n`;
    // The byte order mark tells Excel that this is UTF-8.
    const file = new Blob(["\ufeffvideo_a,video_b,duplicates\n", ...rows.map(line)], {
      type: "text/csv",
    });
    d3.create("a")
      .attr("href", URL.createObjectURL(file))
      .attr("download", "verdicts.csv")
      .node()
      .click();
  }
}
