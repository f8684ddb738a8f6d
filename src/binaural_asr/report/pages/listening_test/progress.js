// What a listener has done. Answers are kept by the browser; who is signed in, and their checks, only by this tab.

const $ = (id) => document.getElementById(id);
const storageKey = (name) => `binaural-asr ${PLAN.format} ${PLAN.id} ${name}`;
const progressKey = (listener) => storageKey(`listener ${listener.toLowerCase()}`);

function load(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

function store(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
  } catch {
    $("problem").textContent = "This browser will not keep your progress. Save your answers before you close or reload the page.";
  }
}

const newDraft = () => ({ words: [], plays: 0, heard: false });
const newProgress = (listener, list) => ({ listener, list, trained: 0, answers: [], draft: newDraft() });

function csvCell(value) {
  // The apostrophe keeps a spreadsheet from running text as a formula.
  const text = String(value).replace(/^(?='*[=+\-@])/, "'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function saveAnswers({ listener, list, answers }) {
  // The first column is not scored, since a spreadsheet may make the byte order mark a part of its name.
  const lines = [
    ["list", "format", "test", "listener", "trial", "words", "plays"],
    ...answers.map(({ trial, words, plays }) => [list, PLAN.format, PLAN.id, listener, trial, words.join(" "), plays]),
  ];
  // Excel needs the byte order mark to read UTF-8.
  const text = "\uFEFF" + lines.map((cells) => cells.map(csvCell).join(",") + "\r\n").join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = `${listener}-${PLAN.id}.csv`;
  link.click();
}
