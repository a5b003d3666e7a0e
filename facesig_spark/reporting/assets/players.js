// Both videos at the matched moment. The query leads, and the other follows the segment's line.

const DRIFT_SECONDS = 0.25;

class Players {
  constructor(links, onTime) {
    this.links = { query: new Map(links.query), video: new Map(links.video) };
    this.figures = Object.fromEntries(SIDES.map((side) => [side, d3.select(`#${side}-player`)]));
    [this.leader, this.follower] = SIDES.map((side) => this.element(side));
    for (const side of SIDES) {
      this.figures[side].select("input").on("change", ({ target }) => this.open(side, target));
      this.element(side).addEventListener("error", () => {
        this.element(side).hidden = true;
        this.figures[side]
          .select("span")
          .text("can't be played: the file has moved, or this browser lacks its format.");
      });
    }
    d3.select(this.leader).on("play pause seeked timeupdate", ({ type }) => {
      if (!this.segment) return;
      this.follow(type);
      onTime(this.leader.currentTime);
    });
    d3.select("#players").on("play pause emptied", () => this.label(), true);
    d3.select("#play").on("click", () => this.toggle());
    d3.select("#rewind").on("click", () => this.seek(this.segment.query_start));
  }

  element(side) {
    return this.figures[side].select("video").node();
  }

  keyOf(side) {
    return side === "query" ? this.pair.query_key : this.pair.video_id;
  }

  playable() {
    return [this.leader, this.follower].filter((video) => !video.hidden);
  }

  show(pair, segment) {
    if (pair === this.pair && segment === this.segment) return;
    Object.assign(this, { pair, segment });
    for (const side of SIDES) {
      const [video, link] = [this.element(side), segment && this.links[side].get(this.keyOf(side))];
      video.hidden = !link;
      if (link) video.src = link;
      else video.removeAttribute("src");
      video.load();
      const file = link?.startsWith("blob:")
        ? ""
        : link && decodeURIComponent(link).replace(/^\.\//, "");
      this.figures[side].select("b").text(idOf(pair, side));
      this.figures[side].select("span").text(file ?? "has no file here. Choose it below.");
    }
    d3.select("#watch").property("hidden", !segment);
    d3.selectAll("#play, #rewind").property("hidden", !this.playable().length);
    if (!segment) return;
    d3.select("#rewind").text(`Back to ${clock(segment.query_start)}`);
    this.follower.playbackRate = Math.max(0.25, Math.min(4, segment.speed));
    this.seek(segment.query_start);
    this.label();
  }

  open(side, input) {
    const { pair, segment } = this;
    if (input.files.length)
      this.links[side].set(this.keyOf(side), URL.createObjectURL(input.files[0]));
    input.value = "";
    this.pair = undefined;
    this.show(pair, segment);
  }

  seek(time) {
    if (!this.segment) return;
    this.leader.currentTime = Math.max(0, time);
    this.follower.currentTime = Math.max(0, videoTime(this.segment, Math.max(0, time)));
  }

  follow(event) {
    const { leader, follower } = this;
    if (follower.hidden || leader.hidden || !leader.readyState) return;
    const wanted = Math.max(0, videoTime(this.segment, leader.currentTime));
    if (!follower.seeking && Math.abs(follower.currentTime - wanted) > DRIFT_SECONDS)
      follower.currentTime = wanted;
    if (event === "play") this.start(follower);
    if (event === "pause") follower.pause();
  }

  // Moving on to another pair aborts `play`, and a bad file is told by its `error` event.
  start(video) {
    video.play().catch(() => {});
  }

  isPlaying() {
    return this.playable().some((video) => !video.paused);
  }

  toggle() {
    const wasPlaying = this.isPlaying();
    for (const video of this.playable()) wasPlaying ? video.pause() : this.start(video);
  }

  label() {
    d3.select("#play").text(
      this.isPlaying() ? "Pause" : this.playable().length > 1 ? "Play both" : "Play",
    );
  }
}
