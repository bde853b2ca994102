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
