// Shows the frames that the explorer drew, one at a time. Their text only ever becomes text nodes.
"use strict";

const element = (id) => document.getElementById(id);
const { looks, rows, chapters, frames, seconds } = JSON.parse(element("lesson").textContent);
const display = element("screen"), track = element("track"), contents = element("contents");
const LEGIBLE_PIXELS = 10, LARGEST_PIXELS = 28, SWIPE_PIXELS = 40;
// A font's blocks leave gaps between the rows, so these are painted.
const SHADES = { "█": 1, "▒": 0.5, "░": 0.2 };
let shown = 0, timer = null;

function colour(rgb, opacity = 1) {
    return `rgba(${rgb >> 16}, ${(rgb >> 8) & 255}, ${rgb & 255}, ${opacity})`;
}

function piece(look, columns, text) {
    const span = document.createElement("span"), shade = SHADES[text[0]];
    span.textContent = text;
    Object.assign(span.style, {
        width: `${columns}ch`,
        color: colour(look.ink, shade ? 0 : look.dim ? 0.6 : 1),
        background: shade ? colour(look.ink, shade) : colour(look.paper),
        fontWeight: look.bold ? "bold" : "",
        textDecoration: look.underline ? "underline" : "",
    });
    return span;
}

function row(number) {
    const line = document.createElement("div"), parts = rows[number];
    for (let i = 0; i < parts.length; i += 3)
        line.append(piece(looks[parts[i]], parts[i + 1], parts[i + 2]));
    return line;
}

function address(index) {
    const chapter = chapters.findLast((each) => each.first <= index);
    return `#${encodeURIComponent(chapter.name).replaceAll("%3A", ":")}/${frames[index].anchor}`;
}

function show(index) {
    shown = Math.max(0, Math.min(index, frames.length - 1));
    display.replaceChildren(...frames[shown].rows.map(row));
    element("words").textContent = frames[shown].words ?? "";
    element("back").disabled = shown === 0;
    element("next").disabled = shown === frames.length - 1;
    element("link").textContent = `${shown + 1}/${frames.length}`;
    element("link").href = address(shown);
    track.value = shown;
    contents.value = [...contents.options].findLast((each) => Number(each.value) <= shown).value;
}

function pause() {
    clearTimeout(timer);
    timer = null;
    element("play").textContent = "Play";
}

// Browsers limit how often the address may change, so playing and dragging leave it alone.
function go(index) {
    pause();
    show(index);
    history.replaceState(null, "", address(shown));
}

function playOn() {
    const isLast = shown === frames.length - 1;
    const until = isLast ? seconds : frames[shown + 1].time;
    timer = setTimeout(() => {
        if (isLast) return go(shown);
        show(shown + 1);
        playOn();
    }, (until - frames[shown].time) * 1000);
}

function togglePlay() {
    if (timer !== null) return go(shown);
    if (shown === frames.length - 1) show(0);
    element("play").textContent = "Pause";
    playOn();
}

function followAddress() {
    pause();
    show(frames.findIndex((_, index) => `${address(index)}/`.startsWith(`${location.hash}/`)));
}

function fit() {
    display.style.fontSize = `${LARGEST_PIXELS}px`;
    const across = (document.documentElement.clientWidth - 16) / display.offsetWidth;
    const down = (innerHeight - track.parentNode.offsetHeight - 32) / display.offsetHeight;
    const pixels = LARGEST_PIXELS * Math.min(1, across, down);
    display.style.fontSize = `${pixels}px`;
    document.body.classList.toggle("legible", pixels >= LEGIBLE_PIXELS);
}

// The variants of lessons, or else the notes and stops of a walk-through.
function listContents() {
    let group = contents;
    for (const chapter of chapters) {
        if (chapter.lesson && chapter.lesson !== group.label) {
            group = contents.appendChild(document.createElement("optgroup"));
            group.label = chapter.lesson;
        }
        group.append(new Option(chapter.title, chapter.first));
    }
    frames.forEach((frame, index) => {
        if (chapters.length === 1 && frame.marker) group.append(new Option(frame.marker, index));
    });
    contents.hidden = contents.options.length < 2;
}

const keys = new Map([
    ...["ArrowRight", "PageDown", "n", " "].map((key) => [key, () => go(shown + 1)]),
    ...["ArrowLeft", "PageUp", "p", "N"].map((key) => [key, () => go(shown - 1)]),
    ["Home", () => go(0)],
    ["End", () => go(frames.length - 1)],
    ["k", togglePlay],
]);

addEventListener("keydown", (event) => {
    const isForControl = event.key === " " && event.target.matches("button, select");
    if (!keys.has(event.key) || isForControl || event.ctrlKey || event.altKey || event.metaKey)
        return;
    event.preventDefault();
    keys.get(event.key)();
});

// A swipe turns the page. So does a tap, backwards in the left third. A mouse selects text.
let touchedAt = 0;
display.addEventListener("pointerdown", (event) => (touchedAt = event.clientX));
display.addEventListener("pointerup", (event) => {
    if (event.pointerType === "mouse") return;
    const moved = event.clientX - touchedAt;
    const isBack = Math.abs(moved) > SWIPE_PIXELS ? moved > 0 : event.clientX < innerWidth / 3;
    go(shown + (isBack ? -1 : 1));
});

element("back").onclick = () => go(shown - 1);
element("next").onclick = () => go(shown + 1);
element("play").onclick = togglePlay;
track.max = frames.length - 1;
track.oninput = () => show(Number(track.value));
track.onchange = () => go(Number(track.value));
contents.onchange = () => go(Number(contents.value));
addEventListener("hashchange", followAddress);
addEventListener("resize", fit);
listContents();
followAddress();
fit();
