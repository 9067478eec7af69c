// Builds and updates elements. Every string becomes text, never markup.

export const $ = id => document.getElementById(id);

const nodes = children => children.flat(Infinity).filter(it => it || it === 0)
  .map(it => it instanceof Node ? it : document.createTextNode(it));

/** `h('p.quiet', {title: 'x'}, 'text')`. Children and attributes that are false are left out. */
export function h(name, attributes, ...children) {
  const [tag, ...classes] = name.split('.');
  const element = document.createElement(tag);
  for (const [key, value] of Object.entries(attributes ?? {})) {
    if (key.startsWith('on')) element[key] = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? '' : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...nodes(children));
  return element;
}

export const fill = (parent, ...children) => parent.replaceChildren(...nodes(children));

/** Like `fill`, but keeps the elements that are there, and so the focus and a click under way. */
export function patch(parent, ...children) {
  const wanted = nodes(children);
  wanted.forEach((next, index) => {
    const old = parent.childNodes[index];
    if (!old) return parent.append(next);
    if (old.nodeName !== next.nodeName) return old.replaceWith(next);
    if (old instanceof Text) return old.data === next.data || (old.data = next.data);
    for (const { name } of [...old.attributes]) next.hasAttribute(name) || old.removeAttribute(name);
    for (const { name, value } of next.attributes) old.getAttribute(name) === value || old.setAttribute(name, value);
    for (const key of ['onclick', 'oninput', 'onchange', 'onblur', 'onfocus']) old[key] = next[key];
    if (old instanceof HTMLInputElement && old.value !== next.value) {
      old.value = next.value;
      if (old === document.activeElement) old.select();
    }
    patch(old, [...next.childNodes]);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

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
    if (!isButtonDown || type === 'mousemove' && event.buttons) return;
    isButtonDown = false;
    setTimeout(endClick);
  }, true);
}

export const button = (name, label, key, onclick, attributes) =>
  h(name, { type: 'button', onclick, ...attributes }, label, key && h('kbd', null, key));

/** Points as they are typed, with a decimal comma too. NaN for anything else. */
export function number(text) {
  const plain = text.normalize('NFKC').trim().replace(',', '.').replace('−', '-');
  return /^[-+]?(\d{1,6}\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
}
export const points = value => String(Math.round(value * 100) / 100).replace('-', '−');
export const signed = value => (value > 0 ? '+' : '') + points(value);
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

let fading;
export function toast(text) {
  $('toast').textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => fill($('toast')), 4000);
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h('a', { href, download: name.split('/').pop() }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
