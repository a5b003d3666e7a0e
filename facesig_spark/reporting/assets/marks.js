// The reader's verdicts. Each is stored by itself, under the footage of its two videos, so that
// it outlives a remake of the page, and no other tab or run disturbs it.

const [COPY, NOT_A_COPY, UNDECIDED] = ["copy", "not a copy", "undecided"];

class Marks {
  constructor(onChange) {
    this.onChange = onChange;
    this.read();
    addEventListener("storage", () => {
      this.read();
      onChange();
    });
  }

  // A sandboxed frame has no storage, and a full one takes no more. Then marks last for the visit.
  stored(use) {
    try {
      return use(localStorage);
    } catch {
      d3.select("#unstored").property("hidden", false);
    }
  }

  read() {
    const entries = this.stored(Object.entries) ?? [];
    this.values = new Map(entries.filter(([key]) => key.startsWith("facesig ")));
  }

  get(key) {
    return JSON.parse(this.values.get(`facesig ${key}`) ?? "null");
  }

  set(key, value) {
    const [name, text] = [`facesig ${key}`, JSON.stringify(value)];
    if (value) this.values.set(name, text);
    else this.values.delete(name);
    this.stored((storage) => (value ? storage.setItem(name, text) : storage.removeItem(name)));
    this.onChange();
  }

  keyOf(pair) {
    if (pair.markKey) return pair.markKey;
    // Results of version 0.2.0 have no key, but other footage would hardly give the same figures.
    const footage = pair.query_footage ?? [pair.query_key, pair.evalue, pair.seconds];
    const query = [KIND === "dedup" ? pair.query_id : "", footage];
    return (pair.markKey = JSON.stringify([...query, pair.video_id, pair.video_footage]));
  }

  // What was marked here, unless another verdict has been recorded since.
  own(pair) {
    const mark = this.values.size ? this.get(this.keyOf(pair)) : null;
    return mark && mark.over === pair.verdict ? mark : undefined;
  }

  // COPY, NOT_A_COPY or undefined.
  of(pair) {
    const verdict = this.own(pair)?.verdict ?? pair.verdict;
    return verdict === UNDECIDED ? undefined : verdict;
  }

  toggle(pair, pressed) {
    const undone = pair.verdict && KIND !== "dedup" ? UNDECIDED : pair.verdict;
    const verdict = this.of(pair) === pressed ? undone : pressed;
    const decided = new Date().toISOString().replace(/\.\d+/, "");
    const mark = { ...this.own(pair), verdict, decided, over: pair.verdict };
    this.set(this.keyOf(pair), verdict === pair.verdict ? null : mark);
  }

  annotate(pair, note) {
    this.set(this.keyOf(pair), { ...this.own(pair), note });
  }
}

// Dedup's verdicts are on pairs alone.
const isMarkable = (pair) => KIND !== "dedup" || pair.video_id !== undefined;
