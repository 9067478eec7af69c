// The layout of the panes, and the dividers that resize them.

import { $, focusSource } from './dom.js';
import { preferences, setPreferences } from './store.js';

const LAYOUTS = ['both', 'report', 'results'];
const KEY_STEP_PX = 32;
const [MIN_PERCENT, MAX_PERCENT] = [5, 90];

/** By the id of each pane that has a divider. `sign` is -1 where the divider comes before the pane. */
const PANES = {
  code: { size: 'width', pointer: 'clientX', sign: 1 },
  side: { size: 'width', pointer: 'clientX', sign: -1 },
  results: { size: 'height', pointer: 'clientY', sign: 1 },
};
const ARROWS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };

const dividerOf = id => document.querySelector(`.divider[aria-controls=${id}]`);

export const nextLayout = () => setPreferences({ layout: (preferences.layout + 1) % LAYOUTS.length });

/** Unfolds the report, if the layout has left only its tabs. */
export function revealReport() {
  if (LAYOUTS[preferences.layout] !== 'results') return;
  setPreferences({ layout: LAYOUTS.indexOf('both') });
  drawLayout();
}

export function drawLayout() {
  $('columns').dataset.layout = LAYOUTS[preferences.layout];
  for (const id of Object.keys(PANES)) {
    const percent = preferences.sizes[id];
    $('columns').style.setProperty(`--${id}-size`, percent ? `${percent}%` : '');
    dividerOf(id).ariaValueNow = percent ? Math.round(percent) : null;
  }
}

/** With null, the pane gets its usual size. */
function setSize(id, percent) {
  setPreferences({ sizes: { ...preferences.sizes, [id]: percent } });
  // The page is not drawn while a mouse button is down.
  drawLayout();
}

function listenToDivider(id) {
  const { size, pointer, sign } = PANES[id];
  const divider = dividerOf(id);
  const pixelsOf = element => element.getBoundingClientRect()[size];
  function resize(pixels) {
    const percent = 100 * pixels / pixelsOf($(id).parentElement);
    setSize(id, Math.max(MIN_PERCENT, Math.min(percent, MAX_PERCENT)));
  }
  divider.onpointerdown = down => {
    const before = pixelsOf($(id));
    divider.setPointerCapture(down.pointerId);
    divider.onpointermove = move => resize(before + sign * (move[pointer] - down[pointer]));
  };
  divider.onlostpointercapture = () => {
    divider.onpointermove = null;
    focusSource();
  };
  divider.ondblclick = () => setSize(id, null);
  divider.onkeydown = event => {
    if (event.altKey || event.metaKey) return;
    if (ARROWS[event.key]) resize(pixelsOf($(id)) + sign * ARROWS[event.key] * KEY_STEP_PX);
    else if (event.key === 'Enter') setSize(id, null);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
}

export const listenToDividers = () => Object.keys(PANES).forEach(listenToDivider);

/** Gives the focus to the next divider on screen, and after the last one back to the source. */
export function focusNextDivider() {
  const dividers = [...document.querySelectorAll('.divider')].filter(divider => divider.checkVisibility());
  (dividers[dividers.indexOf(document.activeElement) + 1] ?? $('code')).focus();
}
