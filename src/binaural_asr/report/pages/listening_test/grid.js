// The grid of words: a column of radio buttons for each keyword of each sentence.

const COLUMNS = [...document.querySelectorAll(".column")].map((column) => [...column.querySelectorAll("input")]);

const pickedWords = () => COLUMNS.map((inputs) => inputs.find((input) => input.checked)?.value ?? null);

function showWords(words) {
  COLUMNS.forEach((inputs, column) => inputs.forEach((input) => (input.checked = input.value === words[column])));
}

function focusColumn(column) {
  const inputs = COLUMNS.at(column % COLUMNS.length);
  (inputs.find((input) => input.checked) ?? inputs[0]).focus();
}

function pick(input) {
  input?.focus();
  input?.click();
}

// Returns whether the key was one of the grid's.
function gridKey(key) {
  const focused = COLUMNS.findIndex((inputs) => inputs.includes(document.activeElement));
  const column = Math.max(focused, 0);
  const inputs = COLUMNS[column];
  const picked = inputs.findIndex((input) => input.checked);
  if (key === "ArrowRight") {
    focusColumn(focused + 1);
  } else if (key === "ArrowLeft") {
    focusColumn(column - 1);
  } else if (key === "ArrowDown") {
    pick(inputs[(picked + 1) % inputs.length]);
  } else if (key === "ArrowUp") {
    pick(inputs.at(Math.max(picked, 0) - 1));
  } else if (/^\d$/.test(key)) {
    const input = inputs["1234567890".indexOf(key)];
    pick(input);
    if (input) focusColumn(Math.min(column + 1, COLUMNS.length - 1));
  } else if (/^\p{L}$/u.test(key)) {
    const fromNext = [...inputs.slice(picked + 1), ...inputs];
    pick(fromNext.find((input) => input.value.startsWith(key.toLowerCase())));
  } else {
    return false;
  }
  return true;
}
