// The course of a sitting: sign in, volume, checks, training, test, save.

const player = $("player");
let sitting = load("sessionStorage", storageKey("sitting"));
let progress = sitting && load("localStorage", progressKey(sitting.listener));

const keepSitting = () => store("sessionStorage", storageKey("sitting"), sitting);
const keepProgress = () => store("localStorage", progressKey(progress.listener), progress);
const clicked = (id) => new Promise((resolve) => ($(id).onclick = resolve));
const isTraining = () => progress.trained < PLAN.training.length && !progress.answers.length;
const trials = () => (isTraining() ? PLAN.training : PLAN.lists[progress.list - 1]);
const position = () => (isTraining() ? progress.trained : progress.answers.length);

function show(screen) {
  player.pause();
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== screen;
  $("who").textContent = progress ? `${progress.listener}, list ${progress.list}` : "";
  $("save").hidden = !progress?.answers.length;
  $("leave").hidden = ["welcome", "stopped"].includes(screen);
  $("leave").textContent = screen === "done" ? "Sign out" : "Stop for now";
  $(screen).querySelector("[autofocus]").focus();
}

function signIn() {
  const typed = () => $("listener").value.normalize().trim().replace(/\s+/g, " ");
  const known = () => load("localStorage", progressKey(typed()));
  $("listener").oninput = () => {
    $("list").disabled = Boolean(known());
    if (known()) $("list").value = known().list;
  };
  show("welcome");
  return new Promise((resolve) => {
    $("sign-in").onsubmit = (event) => {
      event.preventDefault();
      progress = known() ?? newProgress(typed(), Number($("list").value));
      sitting = { listener: progress.listener, checksPassed: 0, briefed: null };
      keepProgress();
      keepSitting();
      resolve();
    };
  });
}

function togglePlayer() {
  if (!player.paused) return player.pause();
  player.currentTime = 0; // The marker holds only for the start.
  player.play().catch(() => {}); // A file that will not play is reported by onerror.
}

async function checkEquipment() {
  if (!sitting.checksPassed) {
    show("volume");
    player.src = `audio/${PLAN.training[0].id}.wav`;
    $("play-sample").onclick = togglePlayer;
    await clicked("volume-set");
  }
  for (const check of CHECKS.slice(sitting.checksPassed)) {
    show("check");
    await runCheck(check);
    sitting.checksPassed++;
    keepSitting();
  }
}

async function brief() {
  const phase = isTraining() ? "Training" : "Test";
  if (sitting.briefed === phase) return;
  const note = isTraining() ? "They are for practice, and are not scored." : "From now on your answers count.";
  $("briefing-title").textContent = phase;
  $("briefing-note").textContent = `Scenes to go: ${trials().length - position()}. ${note}`;
  show("briefing");
  await clicked("begin");
  sitting.briefed = phase;
  keepSitting();
}

function showMarker(azimuthDeg) {
  const degrees = Math.round(Math.abs(azimuthDeg));
  const where = degrees ? `${degrees}° to your ${azimuthDeg > 0 ? "left" : "right"}` : "straight ahead";
  $("direction").textContent = `Your talker starts ${where}.`;
  $("marker").setAttribute("transform", `rotate(${-azimuthDeg})`);
}

async function runTrial() {
  const trial = trials()[position()];
  const draft = progress.draft;
  const refresh = () => {
    const missing = pickedWords().filter((word) => word === null).length;
    $("play").textContent = !player.paused ? "Stop" : draft.plays ? "Play again" : "Play";
    $("next").disabled = !draft.heard || missing > 0;
    $("status").textContent = !draft.heard ? "Listen to the end at least once." : missing ? `Words to pick: ${missing}.` : "Ready.";
  };
  const update = (changes) => {
    Object.assign(draft, changes);
    keepProgress();
    refresh();
  };
  $("trial-title").textContent = `${isTraining() ? "Training" : "Scene"} ${position() + 1} of ${trials().length}`;
  showMarker(trial.azimuthDeg);
  showWords(draft.words);
  show("trial");
  player.src = `audio/${trial.id}.wav`;
  player.onplay = () => update({ plays: draft.plays + 1 });
  player.onpause = refresh;
  player.onended = () => update({ heard: true });
  $("grid").onchange = () => update({ words: pickedWords() });
  refresh();

  await clicked("next");
  player.onplay = player.onpause = player.onended = null;
  if (isTraining()) progress.trained++;
  else progress.answers.push({ trial: trial.id, words: draft.words, plays: draft.plays });
  progress.draft = newDraft();
  keepProgress();
}

// Returns whether the key was used. A focused button keeps Space and Enter, but for Enter on Play.
function onKey(key) {
  const focused = document.activeElement;
  const isOnButton = focused instanceof HTMLButtonElement && focused !== $("play");
  if (!$("check").hidden && /^[1-9]$/.test(key)) $("check-choices").children[key - 1]?.click();
  else if ($("trial").hidden) return false;
  else if (key === " " && !isOnButton) togglePlayer();
  else if (key === "Enter" && !isOnButton) $("next").click();
  else return gridKey(key);
  return true;
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const isHeld = event.repeat && [" ", "Enter"].includes(event.key);
  if (isHeld || onKey(event.key)) event.preventDefault();
};
// Firefox clicks a focused button or word when Space comes up, even if it was taken on its way down.
document.onkeyup = (event) => {
  if (event.key === " " && event.target.matches("#play, .column input")) event.preventDefault();
};
player.onerror = () => {
  $("problem").textContent = `${player.getAttribute("src")} cannot be played. The audio folder must lie beside this page; unpack the whole test if it came as an archive.`;
};
// Another tab of the same listener has moved on, and this one must not write over its answers.
window.onstorage = (event) => {
  if (progress && event.key === progressKey(progress.listener)) location.reload();
};
$("play").onclick = togglePlayer;
$("save").onclick = $("save-all").onclick = () => {
  saveAnswers(progress);
  document.querySelector("section:not([hidden]) [autofocus]").focus(); // or Space would save again
};
$("leave").onclick = () => {
  if (progress.answers.length) saveAnswers(progress);
  store("sessionStorage", storageKey("sitting"), null);
  show("stopped");
};
$("restart").onclick = () => location.reload();

(async () => {
  if (!progress) await signIn();
  while (position() < trials().length) {
    await checkEquipment();
    await brief();
    await runTrial();
  }
  show("done");
})();
