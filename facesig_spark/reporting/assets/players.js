// Both videos in step. Whichever the reader last touched leads, and the other follows.
// They play the whole files where the browser can, and else the previews.

const DRIFT_SECONDS = { playing: 0.2, paused: 0.005 };

class Players {
  constructor(sources, { onSegment, onTime }) {
    Object.assign(this, { sources, onSegment, onTime });
    this.both = SIDES.map((side) => new Player(side, () => this.onChange()));
    for (const player of this.both) {
      d3.select(player.video).on("play pause seeking timeupdate ratechange", ({ type }) => {
        if (this.hasBegun && player.isReady) this.onEvent(player, type);
      });
      player.figure.select("input").on("change", ({ target }) => this.choose(player, target));
    }
    d3.select("#players").on("play pause emptied", () => this.label(), true);
    d3.select("#play").on("click", () => this.toggle());
    d3.select("#rewind").on("click", () => this.rewind());
    d3.select("#source").on("click", () => this.open(!this.isPreview));
  }

  show(pair, segment) {
    Object.assign(this, { pair, segment, time: segment?.query_start ?? 0 });
    this.excerpts = excerptsOf(pair);
    const previewed = SIDES.map((side) => this.sources.of(pair, side)).filter((own) => own.preview);
    this.mayFallBack = true;
    this.open(!previewed.every(({ link }) => BROWSERS_TRY.test(link ?? "")));
  }

  open(isPreview) {
    Object.assign(this, { isPreview, hasBegun: false, wantsPlay: false, leader: this.both[0] });
    const sources = SIDES.map((side) => this.sources.of(this.pair, side));
    this.both.forEach((player, index) =>
      player.open(idOf(this.pair, player.side), sources[index], isPreview),
    );
    const hasFiles = sources.some((own) => own.path);
    d3.select("#watch")
      .property("hidden", !this.segment && !hasFiles)
      .classed("is-bare", !hasFiles);
    d3.select("#source")
      .property("hidden", !sources.some((own) => own.preview))
      .text(isPreview ? "Try the whole files" : "Use the previews");
    this.sayWhatPlays();
    this.label();
  }

  sayWhatPlays() {
    const what = this.isPassedOver() ? "No preview shows this segment" : "Previews, without sound";
    d3.select("#playing").text(this.isPreview ? what : "");
    d3.select("#players").classed("is-passed-over", this.isPassedOver());
  }

  choose({ side }, input) {
    if (input.files.length) this.sources.choose(this.pair, side, input.files[0]);
    input.value = "";
    this.mayFallBack = false;
    this.open(false);
  }

  // A video has loaded, or failed.
  onChange() {
    const isLost = ({ side, hasFailed }) => hasFailed && this.sources.of(this.pair, side).preview;
    if (!this.isPreview && this.mayFallBack && this.both.some(isLost)) {
      const { wantsPlay } = this;
      this.mayFallBack = false;
      this.open(true);
      this.wantsPlay = wantsPlay;
      return;
    }
    this.label();
    if (this.both.some((player) => !player.video.hidden && !player.isReady)) return;
    this.hasBegun = true;
    this.leader = this.ready()[0];
    this.go(this.segment, this.time);
    if (this.wantsPlay) this.ready().forEach((player) => player.play());
  }

  ready() {
    return this.both.filter((player) => player.isReady);
  }

  // Where a moment of the query lies in what a side is playing.
  placeOf(side, time) {
    if (!this.isPreview) return side === "query" ? time : videoTime(this.segment, time);
    const own = this.excerpts.filter((excerpt) => excerpt.segment === this.segment);
    const nearest = d3.least(own, ({ start, seconds }) => Math.abs(start + seconds / 2 - time));
    return nearest.at + Math.max(0, Math.min(nearest.seconds - 0.01, time - nearest.start));
  }

  // The inverse: the segment and the moment of the query that a player shows.
  momentOf(player, isByHand) {
    const { side, time } = player;
    if (this.isPreview) {
      const excerpt = this.excerpts.findLast(({ at }) => at <= time + 0.001) ?? this.excerpts[0];
      return [excerpt.segment, excerpt.start + time - excerpt.at];
    }
    const holds = (own) => time >= spanOf(own, side)[0] && time < spanOf(own, side)[1];
    const stays = !isByHand || !this.segment || holds(this.segment);
    const segment = stays ? this.segment : (this.pair.segments.find(holds) ?? this.segment);
    return [segment, side === "query" ? time : queryTime(segment, time)];
  }

  go(segment, time) {
    this.reach(segment, time);
    if (!this.hasBegun) return;
    if (this.isPassedOver()) return this.ready().forEach(({ video }) => video.pause());
    for (const player of this.ready()) player.seek(this.placeOf(player.side, time));
    if (this.leader) this.reach(...this.momentOf(this.leader));
    this.matchRates();
  }

  // The previews visit five segments at most.
  isPassedOver() {
    return this.isPreview && !this.excerpts.some(({ segment }) => segment === this.segment);
  }

  rewind() {
    this.go(this.segment, this.segment?.query_start ?? 0);
  }

  reach(segment, time) {
    const isOther = segment !== this.segment;
    Object.assign(this, { segment, time });
    if (isOther) {
      this.onSegment(segment);
      this.sayWhatPlays();
    }
    for (const { side, figure } of this.ready()) {
      figure.select("time").text(clock(side === "query" ? time : videoTime(segment, time)));
    }
    this.onTime(segment, time);
  }

  onEvent(player, type) {
    const { video } = player;
    const other = this.ready().find((own) => own !== player);
    const isByHand = type === "seeking" && player.isMovedByHand;
    const isPressed = ["play", "pause"].includes(type) && video.paused !== other?.video.paused;
    if (type === "ratechange") return this.matchRates(player);
    // The reader has just moved or started the other, whose own event is still to come.
    const isMoved = other?.video.seeking && other.isMovedByHand;
    const isStarted = video.paused && other?.video.paused === false;
    if (type === "timeupdate" && (isMoved || isStarted)) return;
    if (isByHand || (isPressed && !video.ended)) this.leader = player;
    if (player !== this.leader || (video.seeking && !isByHand && !isPressed)) return;

    const before = this.time;
    this.reach(...this.momentOf(player, isByHand));
    if (!isByHand && this.goesOn(before, video)) return;
    if (!other) return;
    if (isByHand || video.paused || !other.video.seeking) {
      const place = this.isPreview ? player.time : this.placeOf(other.side, this.time);
      other.seek(place, DRIFT_SECONDS[video.paused || isByHand ? "paused" : "playing"]);
    }
    this.matchRates();
    if (video.paused) other.video.pause();
    else if ((type === "play" || isByHand) && !other.video.ended) other.play();
  }

  // At the end of a segment, to the start of the next.
  goesOn(before, video) {
    const { segment, pair } = this;
    const next = pair.segments[pair.segments.indexOf(segment) + 1];
    if (this.isPreview || !next || before >= segment.query_end) return false;
    if (!video.ended && (video.paused || this.time < segment.query_end)) return false;
    this.go(next, next.query_start);
    this.ready().forEach((player) => player.play());
    return true;
  }

  matchRates(given = this.both[0]) {
    if (this.ready().length < 2) return;
    const other = this.both.find((own) => own !== given).video;
    const speed = this.isPreview ? 1 : this.segment.speed ** (given.side === "query" ? 1 : -1);
    const rate = Math.max(0.1, Math.min(8, given.video.playbackRate * speed));
    if (Math.abs(other.playbackRate - rate) > 1e-4) other.playbackRate = rate;
  }

  isPlaying() {
    return this.ready().some(({ video }) => !video.paused);
  }

  toggle() {
    this.wantsPlay = !this.isPlaying();
    // A phone loads nothing until it is told to play.
    if (!this.hasBegun) return this.both.forEach((player) => player.video.hidden || player.play());
    if (this.wantsPlay && this.ready().some(({ video }) => video.ended)) {
      this.go(this.pair.segments[0], this.pair.segments[0]?.query_start ?? 0);
    }
    for (const player of this.ready()) this.wantsPlay ? player.play() : player.video.pause();
  }

  label() {
    const shown = this.both.filter(({ video }) => !video.hidden).length;
    d3.selectAll("#play, #rewind").property("hidden", !shown);
    d3.select("#play span").text(this.isPlaying() ? "Pause" : shown > 1 ? "Play both" : "Play");
  }
}
