// Every page works without this file, apart from the webcam.
"use strict";

const HALF_A_YEAR = 182 * 86_400_000;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function showLocalTimes() {
  const brief = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
  for (const time of document.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    const recent = Math.abs(Date.now() - moment) < HALF_A_YEAR;
    time.title = time.textContent;
    time.textContent = moment.toLocaleString([], recent ? brief : { ...brief, year: "numeric" });
  }
}

// A gallery may hold too many names to list, so they are looked up as they are typed.
function suggestNames() {
  const list = document.getElementById("names");
  let timer;
  document.addEventListener("input", ({ target }) => {
    if (target.list !== list) return;
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const query = new URLSearchParams({ q: target.value });
      const response = await fetch(`${list.dataset.source}?${query}`).catch(() => null);
      if (!response?.ok || response.redirected) return;
      list.replaceChildren(...(await response.json()).map((value) => element("option", { value })));
    }, 200);
  });
}

// A browser empties a file input when it leaves the page, and the server keeps no upload.
// So a form with photos stays where it is, and takes only the outcome from the answer.
function submitInPlace(form) {
  const outcome = document.getElementById("outcome");
  const complain = (text) =>
    outcome.replaceChildren(element("p", { className: "notice bad", role: "alert" }, text));

  const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");
  let loggedOut = false;

  async function renewToken() {
    const page = await parsed(await fetch(form.action));
    form.elements.csrf.value = page.querySelector("[name=csrf]").value;
  }

  async function send() {
    const headers = { "X-In-Place": "1" };
    if (loggedOut) await renewToken();
    const response = await fetch(form.action, { method: "POST", body: new FormData(form), headers });
    if (response.status === 204) return location.assign(response.headers.get("Location"));
    const answer = (await parsed(response)).getElementById("outcome");
    loggedOut = response.redirected || response.status === 403;
    if (loggedOut) complain("The login that this form belongs to has ended. Log in in another tab, then send it again.");
    else if (answer) outcome.replaceChildren(...answer.childNodes);
    else complain(`The server answered ${response.status}. Send it again in a moment.`);
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    await send().catch(() => complain("The server could not be reached, or refused so large an upload."));
    form.ariaBusy = "false";
    outcome.focus({ preventScroll: true });
    outcome.firstElementChild?.scrollIntoView({ block: "nearest" });
  });
  // A choice of face, or leave to force, is about the photos that it was given for.
  form.elements.photo.addEventListener("change", () => outcome.replaceChildren());
}

function setFiles(input, files) {
  const transfer = new DataTransfer();
  for (const file of files) transfer.items.add(file);
  input.files = transfer.files;
  input.dispatchEvent(new Event("change"));
}

function listChosen(input, list) {
  input.addEventListener("change", () => {
    for (const image of list.querySelectorAll("img")) URL.revokeObjectURL(image.src);
    list.replaceChildren(...[...input.files].map((file) => {
      const image = element("img", { className: "face small", alt: "", src: URL.createObjectURL(file) });
      image.onerror = () => image.remove(); // the server reads more formats than a browser shows
      const remove = element("button", { type: "button", className: "small quiet", ariaLabel: `Remove ${file.name}` }, "Remove");
      remove.onclick = () => {
        setFiles(input, [...input.files].filter((other) => other !== file));
        input.focus();
      };
      return element("li", {}, image, element("span", {}, file.name), remove);
    }));
  });
}

function offerWebcam(box, input) {
  const [toggle, shutter, status, video] = ["[data-camera]", "[data-shutter]", "[data-camera-status]", "video"]
    .map((selector) => box.querySelector(selector));
  if (!navigator.mediaDevices) {
    status.textContent = "Browsers give the webcam only to HTTPS or localhost.";
    return;
  }
  let taken = 0;

  function show(stream) {
    video.srcObject?.getTracks().forEach((track) => track.stop());
    video.srcObject = stream;
    video.parentElement.hidden = !stream;
    shutter.hidden = true;
    toggle.lastElementChild.textContent = stream ? "Stop" : "Use the webcam";
  }

  toggle.hidden = false;
  toggle.onclick = async () => {
    status.textContent = "";
    if (video.srcObject) return show(null);
    try {
      show(await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user", width: { ideal: 1280 } } }));
    } catch (error) {
      status.textContent = `The webcam could not be opened: ${error.message}.`;
    }
  };
  video.onplaying = () => {
    shutter.hidden = false;
    shutter.focus();
  };
  shutter.onclick = () => {
    const canvas = element("canvas", { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    canvas.toBlob((blob) => {
      const photo = new File([blob], `webcam-${++taken}.jpg`, { type: blob.type });
      setFiles(input, input.multiple ? [...input.files, photo] : [photo]);
      status.textContent = `Took ${photo.name}.`;
    }, "image/jpeg", 0.92);
  };
}

showLocalTimes();
suggestNames();
document.querySelectorAll("form[data-in-place]").forEach(submitInPlace);
for (const box of document.querySelectorAll("[data-photos]")) {
  const input = box.querySelector("input");
  listChosen(input, box.querySelector(".chosen"));
  offerWebcam(box, input);
}
