// Every page works without this file, apart from the webcam and live updates.
"use strict";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

// A site may hold too many names to list, so they are looked up as they are typed.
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
// Nor does it send a password back. So such a form stays where it is, and takes only the outcome from the answer.
function submitInPlace(form) {
  const outcome = document.getElementById("outcome");
  const complain = (text) =>
    outcome.replaceChildren(element("p", { className: "notice bad", role: "alert" }, text));

  let loggedOut = false, leaving = false;

  async function renewToken() {
    const page = await parsed(await fetch(form.action));
    form.elements.csrf.value = page.querySelector("[name=csrf]").value;
  }

  async function send(action) {
    const headers = { "X-In-Place": "1" };
    if (loggedOut) await renewToken();
    const response = await fetch(action, { method: "POST", body: new FormData(form), headers });
    if (response.status === 204) {
      leaving = true;
      return location.assign(response.headers.get("Location"));
    }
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
    leaving = false;
    await send(event.submitter?.getAttribute("formaction") ?? form.action).catch(() => complain("The server could not be reached, or refused so large an upload."));
    if (leaving) return; // it stays busy, or a click on a slow link would send it again
    form.ariaBusy = "false";
    outcome.focus({ preventScroll: true });
    outcome.firstElementChild?.scrollIntoView({ block: "nearest" });
  });
  // A choice of face, or leave to force, is about the photos that it was given for.
  form.elements.photo?.addEventListener("change", () => outcome.replaceChildren());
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
  const shots = new WeakSet();
  let taken = 0, kept = [];
  input.addEventListener("change", (event) => {
    // The browser's own choice replaces every file, so the shots are put back.
    if (event.isTrusted && input.multiple && kept.length) return setFiles(input, [...kept, ...input.files]);
    kept = [...input.files].filter((file) => shots.has(file));
    input.form.elements.webcam.value = kept.length ? "1" : "";
  });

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
      shots.add(photo);
      setFiles(input, input.multiple ? [...input.files, photo] : [photo]);
      status.textContent = `Took ${photo.name}.`;
    }, "image/jpeg", 0.92);
  };
}

// The parts marked data-live are fetched again after each event, and with data-poll by the clock.
function keepLive(parts) {
  const address = location.href;
  const content = (part) => part.innerHTML.replaceAll(/name="once" value="\w+"/g, "");
  let source, stale = false;

  async function refresh() {
    const response = await fetch(address);
    if (response.redirected) return location.reload(); // the login has ended
    if (!response.ok) return;
    const page = await parsed(response);
    for (const part of parts) {
      const fresh = page.getElementById(part.id);
      if (!fresh || content(fresh) === content(part) || part.querySelector("details[open]")) continue;
      const focused = [...part.querySelectorAll("a, button")].indexOf(document.activeElement);
      part.hidden = fresh.hidden;
      part.replaceChildren(...fresh.childNodes);
      part.querySelectorAll("a, button")[focused]?.focus({ preventScroll: true });
    }
  }

  // A browser allows a server six connections, so a hidden tab gives its own up.
  function listen() {
    source?.close();
    if (document.hidden) return;
    source = new EventSource(document.querySelector("main").dataset.events);
    source.onopen = source.onmessage = source.onerror = () => (stale = true);
  }

  async function tick(count) {
    const polled = count % 6 === 0 && parts.some((part) => "poll" in part.dataset);
    if (!document.hidden && (stale || polled)) {
      stale = false;
      await refresh().catch(() => null);
    }
    if (count % 20 === 0 && source?.readyState === EventSource.CLOSED) listen();
    setTimeout(tick, 500, count + 1);
  }

  document.addEventListener("visibilitychange", listen);
  listen();
  tick(1);
}

function offerCopy(button) {
  button.hidden = false;
  button.onclick = () => {
    getSelection().selectAllChildren(document.getElementById(button.dataset.copy));
    // navigator.clipboard does not exist on plain HTTP, which a local network often uses.
    if (document.execCommand("copy")) button.textContent = "Copied";
  };
}

// A second click would hide the answer to the first, and with it a secret that is shown once.
function submitOnce() {
  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form.method !== "post" || "inPlace" in form.dataset) return;
    if (form.ariaBusy === "true") event.preventDefault();
    form.ariaBusy = "true";
  });
  addEventListener("pageshow", () => document.querySelectorAll("form").forEach((form) => (form.ariaBusy = null)));
}

function logOutTogether() {
  const tabs = new BroadcastChannel("stillme");
  const leave = document.querySelector(".leave");
  leave?.addEventListener("submit", () => tabs.postMessage("logged out"));
  tabs.onmessage = () => leave && location.replace(leave.dataset.login);
}

function offerTickAll(button) {
  button.hidden = false;
  button.onclick = () => [...button.form.elements].forEach((box) => box.type === "checkbox" && (box.checked = true));
}

// A page that answers a form takes the address of its section, so that a reload sends nothing again.
const ownAddress = document.querySelector("main").dataset.address;
if (ownAddress) history.replaceState(null, "", ownAddress);
const liveParts = [...document.querySelectorAll("[data-live]")];
if (liveParts.length) keepLive(liveParts);
document.querySelectorAll("[data-copy]").forEach(offerCopy);
document.querySelectorAll("[data-tick-all]").forEach(offerTickAll);
submitOnce();
logOutTogether();
const zoneNote = document.querySelector("[data-utc-offset]");
if (zoneNote) zoneNote.hidden = Number(zoneNote.dataset.utcOffset) === -new Date().getTimezoneOffset();
suggestNames();
document.querySelectorAll("form[data-in-place]").forEach(submitInPlace);
for (const box of document.querySelectorAll("[data-photos]")) {
  const input = box.querySelector("[type=file]");
  listChosen(input, box.querySelector(".chosen"));
  offerWebcam(box, input);
}
