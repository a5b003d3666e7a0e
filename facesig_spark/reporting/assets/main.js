// Unpacks the data, and joins the list, the detail and the keyboard.

async function unpacked() {
  const text = atob(document.querySelector("#data").textContent);
  const bytes = new Uint8Array(text.length).map((_, index) => text.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

unpacked().then((data) => {
  const { pairs } = data;
  pairs.forEach((pair, place) => (pair.place = place));
  document.body.classList.toggle("single", pairs.length === 1);
  const marks = new Marks(() => {
    list.paint();
    detail.showMark();
    saving.count();
  });
  const saving = new Saving(data, marks);
  const detail = new Detail(data, marks);
  const list = new List(data, marks, (pair) => detail.show(pair));
  list.refresh();
  saving.count();
  listenForKeys(list, detail);

  let width = innerWidth;
  addEventListener("resize", () => {
    list.paint();
    if (width !== innerWidth && detail.pair) detail.showSegment(detail.segment);
    width = innerWidth;
  });
});
