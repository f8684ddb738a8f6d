// The checks of the equipment. Their sounds and right answers are drawn here, anew each time.

const CHECK_RATE = 48000;
const TONE_S = 0.7;
const PAUSE_S = 0.3;
const RAMP_S = 0.1;
const AMPLITUDE = 0.07;

function shuffled(items) {
  return items.map((item) => [Math.random(), item]).sort(([a], [b]) => a - b).map(([, item]) => item);
}

// Tones in a row, each given as its [left, right] gains.
function tones(frequencyHz, gains) {
  const period = Math.round((TONE_S + PAUSE_S) * CHECK_RATE);
  const length = period * gains.length - Math.round(PAUSE_S * CHECK_RATE);
  const buffer = new AudioBuffer({ length, numberOfChannels: 2, sampleRate: CHECK_RATE });
  for (const ear of [0, 1]) {
    const samples = buffer.getChannelData(ear);
    for (let n = 0; n < length; n++) {
      const timeS = (n % period) / CHECK_RATE;
      const ramp = Math.max(0, Math.min(1, timeS / RAMP_S, (TONE_S - timeS) / RAMP_S));
      samples[n] = AMPLITUDE * gains[Math.floor(n / period)][ear] * ramp * Math.sin(2 * Math.PI * frequencyHz * timeS);
    }
  }
  return buffer;
}

const CHECKS = [
  {
    title: "Left and right",
    question: "In which ear is the tone?",
    choices: ["Left", "Right"],
    allowedErrors: 0,
    advice: "Your headphones may be on the wrong way round, or the sound may be set to mono. Please check, and try again.",
    draw: () => shuffled([0, 0, 1, 1]).map((ear) => ({ right: ear, sound: tones(500, [[1 - ear, ear]]) })),
  },
  {
    // One tone is 6 dB down. Another is in antiphase, and over loudspeakers cancels itself to seem quieter still.
    title: "Headphones",
    question: "You will hear three tones. Which is the quietest?",
    choices: ["First", "Second", "Third"],
    allowedErrors: 1,
    advice: "This test needs headphones, not loudspeakers. Please check, and try again.",
    draw: () =>
      Array.from({ length: 6 }, () => {
        const quiet = [0.5, 0.5];
        const gains = shuffled([[1, 1], [1, -1], quiet]);
        return { right: gains.indexOf(quiet), sound: tones(200, gains) };
      }),
  },
];

let audioContext;

function playSound(buffer) {
  audioContext ??= new AudioContext();
  const source = new AudioBufferSourceNode(audioContext, { buffer });
  source.connect(audioContext.destination);
  source.start();
  return new Promise((resolve) => (source.onended = resolve));
}

function askChoice(sound, buttons) {
  const enable = (isOn) => buttons.forEach((button) => (button.disabled = !isOn));
  enable(false);
  $("play-check").focus();
  let isPlaying = false;
  $("play-check").onclick = async () => {
    if (isPlaying) return;
    isPlaying = true;
    enable(false);
    await playSound(sound);
    isPlaying = false;
    enable(true);
  };
  return new Promise((resolve) => buttons.forEach((button, choice) => (button.onclick = () => resolve(choice))));
}

// Ends when the listener has passed.
async function runCheck(check) {
  const buttons = check.choices.map((textContent) => Object.assign(document.createElement("button"), { textContent }));
  $("check-choices").replaceChildren(...buttons);
  $("check-question").textContent = check.question;
  for (;;) {
    const questions = check.draw();
    let errors = 0;
    for (const [number, { right, sound }] of questions.entries()) {
      $("check-title").textContent = `${check.title}: ${number + 1} of ${questions.length}`;
      if ((await askChoice(sound, buttons)) !== right) errors++;
    }
    const hasPassed = errors <= check.allowedErrors;
    $("problem").textContent = hasPassed ? "" : check.advice;
    if (hasPassed) return;
  }
}
