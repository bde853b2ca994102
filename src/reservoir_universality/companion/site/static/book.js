// A slider shows one of its precomputed frames.
for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const frames = [...slider.querySelectorAll("img")];
  const show = () => {
    frames.forEach((frame, i) => (frame.hidden = i !== input.valueAsNumber));
    const label = frames[input.valueAsNumber].dataset.label;
    slider.querySelector("output").textContent = label;
    input.setAttribute("aria-valuetext", label);
  };
  input.addEventListener("input", show);
  show();
}

// From disk, a link would only show the notebook's JSON. The script beside the notebook calls this with its text.
function offerNotebook([name, text]) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
for (const link of location.protocol === "file:" ? document.querySelectorAll(".page-links a[download]") : []) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.head.append(Object.assign(document.createElement("script"), { src: `${link.href}.js` }));
  });
}

// A search for the very name of a statement or of a function puts it first.
if (window.Scorer) {
  const plain = (name) => name.trim().replace(/^(ru|reservoir_universality)\./, "").replace(/[\s-]+/g, " ");
  const query = plain(new URLSearchParams(location.search).get("q") ?? "");
  Scorer.score = ([, title, , description, score]) => {
    const names = description ? title.split(" · ").map(plain) : [];
    return score + 200 * names.some((name) => name.toLowerCase() === query.toLowerCase()) + names.includes(query);
  };
}
