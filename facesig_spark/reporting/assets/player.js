// One side's video. Its times count from the first frame, as facesig's do.

const REDRAW = { afterMs: 200, nudgeSeconds: 0.0001 };

class Player {
  constructor(side, onChange) {
    Object.assign(this, { side, onChange, figure: d3.select(`#${side}-player`) });
    this.video = this.figure.select("video").node();
    this.video.addEventListener("error", () => this.fail());
    // Chromium plays the sound of a file whose pictures it can't decode.
    this.video.addEventListener("loadedmetadata", () => this.video.videoWidth || this.fail());
    this.video.addEventListener("seeked", () => this.redrawSoon());
  }

  open(id, source, isPreview) {
    const { video, figure } = this;
    const link = isPreview ? source.preview : source.link;
    figure
      .property("hidden", id === undefined)
      .select("b")
      .text(id);
    figure
      .select("a")
      .attr("href", source.link)
      .attr("title", source.path)
      .select("bdi")
      .text(source.path);
    figure.select("time").text("");
    video.pause();
    clearTimeout(this.redrawing);
    video.cancelVideoFrameCallback?.(this.waiting);
    Object.assign(this, { origin: undefined, sought: undefined, hasFailed: false });
    this.say(link ? "" : source.whyNot);
    if (link) video.src = link;
    else video.removeAttribute("src");
    video.load();

    // A file's own clock may start late, and browsers differ in what they make of that.
    const begin = (origin) => {
      this.origin = origin;
      this.onChange();
    };
    const isTold = !isPreview && video.requestVideoFrameCallback;
    video.onloadeddata = isTold ? null : () => begin(video.currentTime);
    if (isTold)
      this.waiting = video.requestVideoFrameCallback((_, { mediaTime }) => begin(mediaTime));
  }

  fail() {
    this.hasFailed = true;
    this.say("It can't be played: the file has moved, or this browser lacks its format.");
    this.onChange();
  }

  say(whyNot) {
    this.video.hidden = Boolean(whyNot);
    this.figure.select(".absent").property("hidden", !whyNot).select("p").text(whyNot);
  }

  get isReady() {
    return !this.video.hidden && this.origin !== undefined;
  }

  get time() {
    return this.video.currentTime - this.origin;
  }

  seek(time, tolerance = 0) {
    if (!this.video.seekable.length) return; // another file is still loading
    const wanted = Math.min(this.origin + Math.max(0, time), this.video.seekable.end(0));
    if (Math.abs(this.video.currentTime - wanted) <= tolerance) return;
    this.video.currentTime = wanted;
    this.sought = this.video.currentTime;
  }

  // Chromium drops a frame that comes while the last is being drawn, and a paused video sends no
  // other. So the last seek is made again, a hair later, lest it be skipped as needless.
  redrawSoon() {
    const { video } = this;
    clearTimeout(this.redrawing);
    if (video.currentTime === this.redrawn) return;
    this.redrawing = setTimeout(() => {
      if (!video.paused || video.seeking || !this.isReady) return;
      this.seek(this.time + REDRAW.nudgeSeconds);
      this.redrawn = video.currentTime;
    }, REDRAW.afterMs);
  }

  // Whether the seek that is under way is the reader's.
  get isMovedByHand() {
    return !(Math.abs(this.video.currentTime - this.sought) < 0.001);
  }

  // Moving on to another row aborts `play`, and a bad file is told by its `error` event.
  play() {
    this.video.play().catch(() => {});
  }
}
