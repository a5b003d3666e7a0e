// What there is to play for a row: each side's whole file, and its preview.

const BROWSERS_TRY = /^blob:|\.(mp4|m4v|mov|webm|mkv)$/i;

class Sources {
  constructor({ links, previews }) {
    this.files = { query: new Map(links.query), video: new Map(links.video) };
    this.previews = previews;
  }

  keyOf(pair, side) {
    return side === "query" ? pair.query_key : pair.video_id;
  }

  of(pair, side) {
    const { path, link, isChosen } = this.files[side].get(this.keyOf(pair, side)) ?? {};
    const { preview, problem, is_other_file } = picturesOf(pair, side);
    const absence = path
      ? "The file is not at hand, or has changed."
      : "The report knows of no file.";
    return {
      path,
      link: is_other_file && !isChosen ? undefined : link,
      preview: this.previews && preview && this.previews + preview,
      whyNot: problem ? `No pictures: ${problem}.` : absence,
    };
  }

  // A file that the reader has picked.
  choose(pair, side, file) {
    const link = URL.createObjectURL(file);
    this.files[side].set(this.keyOf(pair, side), { path: file.name, link, isChosen: true });
  }
}
