// Builds and updates elements. Every string becomes text, never markup.

export const $ = id => document.getElementById(id);

/** Children may be nested in arrays. Those that are false, null or empty are left out. */
function toNodes(children) {
  return children
    .flat(Infinity)
    .filter(child => child || child === 0)
    .map(child => child instanceof Node ? child : document.createTextNode(child));
}

/** The grader's messages put commands and keys in backticks. Within quotes they are a student's own, and stay. */
function withCode(child) {
  if (typeof child !== 'string') return child;
  const pieces = child.split(/(\B".*?"\B|\B'.*?'\B|\B`(?:[^`\s]|[^`\s][^`\n]*[^`\s])`\B)/);
  return pieces.map((piece, index) => index % 2 && piece[0] === '`' ? h('code', null, piece.slice(1, -1)) : piece);
}

/**
 * Makes an element: `h('p.quiet', {title: 'x'}, 'text')`. An attribute that is false or null is left out.
 * The class `message` is for the grader's messages.
 */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split('.');
  const element = document.createElement(tag);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith('on')) element[key] = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? '' : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...toNodes(classes.includes('message') ? children.map(withCode) : children));
  return element;
}

export const fill = (parent, ...children) => parent.replaceChildren(...toNodes(children));

/** Like `fill`, but keeps the elements that are there, and so the focus and a click under way. */
export function patch(parent, ...children) {
  const wanted = toNodes(children);
  wanted.forEach((next, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(next);
    else if (old.nodeName !== next.nodeName) old.replaceWith(next);
    else if (!(old instanceof Text)) patchElement(old, next);
    else if (old.data !== next.data) old.data = next.data;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function patchElement(old, next) {
  for (const { name } of [...old.attributes]) {
    if (!next.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const handler of ['onclick', 'oninput', 'onchange', 'onblur', 'onfocus']) old[handler] = next[handler];
  if (old instanceof HTMLInputElement && old.value !== next.value) {
    old.value = next.value;
    if (old === document.activeElement) old.select();
  }
  patch(old, [...next.childNodes]);
}

/** The click that is under way, as `{promise, resolve}`. */
let click = null;
let isButtonDown = false;

/** Whatever moves the page awaits this. A click is lost if its target moves while the button is down. */
export const clickEnded = () => click?.promise;

function endClick() {
  if (isButtonDown) return;
  click?.resolve();
  click = null;
}

addEventListener('mousedown', () => {
  isButtonDown = true;
  click ??= Promise.withResolvers();
}, true);

// A menu or a drag can swallow the `mouseup`.
for (const type of ['mouseup', 'mousemove', 'dragend', 'keydown']) {
  addEventListener(type, event => {
    if (!isButtonDown || (type === 'mousemove' && event.buttons)) return;
    isButtonDown = false;
    setTimeout(endClick);
  }, true);
}

/** With the focus there, the next key is about the student. */
export const focusSource = () => $('code').focus({ preventScroll: true });

/** `key` is the keyboard shortcut to show, if there is one. */
export const button = (name, label, key, onclick, attributes) =>
  h(name, { type: 'button', onclick, ...attributes }, label, key && h('kbd', null, key));

/** Points as they are typed, with a decimal comma too. NaN for anything else. */
export function parsePoints(text) {
  const plain = text.normalize('NFKC').trim().replace(',', '.').replace('−', '-');
  return /^[-+]?(\d{1,6}\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}

export const points = value => String(Math.round(value * 100) / 100).replace('-', '−');
export const signed = value => (value > 0 ? '+' : '') + points(value);
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

let toastTimer;

export function toast(text) {
  fill($('toast'), withCode(text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill($('toast')), 4000);
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h('a', { href, download: name.split('/').pop() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
