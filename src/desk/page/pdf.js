// Shows a PDF with the browser's own viewer.
//
// A viewer keeps all keys to itself, and never tells which page it shows. So the desk lays out a box
// for each page and does the scrolling and zooming. Each box in sight gets a viewer that shows only
// that page, and that neither the pointer nor the focus can reach.

import { button, fill, h } from './dom.js';
import { preferences, setPreferences } from './store.js';

/** In percent of the pane's width. */
const ZOOMS = [50, 75, 100, 125, 150, 200, 300];
/** A viewer is slow to start, so none is started while the pages move. */
const SETTLE_MS = 80;

export class PdfView {
  /** It draws into `pane`, which scrolls. `count` is null if the number of pages is not known. */
  constructor(pane, bytes, { count, height_by_width }) {
    Object.assign(this, { pane, count });
    // With this type, the browser hands it to its PDF viewer, whatever the bytes are.
    this.url = URL.createObjectURL(new Blob([bytes], { type: 'application/pdf' }));
    /** How far it is scrolled, in pages. */
    this.position = 0;
    /** In pixels, when `position` was last in step with the pane. */
    this.pageHeight = 0;
    this.drawTimer = null;

    this.pages = h('div.pdf', { style: `--shape: ${height_by_width}` });
    this.controls = this.makeControls();
    this.addBoxes(count ?? 2);
    this.zoomBy(0);
    fill(pane, this.pages);
    pane.before(this.controls);
    pane.onscroll = () => this.onScroll();
    this.observer = new ResizeObserver(() => this.onResize());
    for (const element of [pane, this.pages]) this.observer.observe(element);
  }

  close() {
    clearTimeout(this.drawTimer);
    this.observer.disconnect();
    URL.revokeObjectURL(this.url);
  }

  makeControls() {
    const control = (symbol, label, key, action) =>
      button('button', symbol, null, action, { 'aria-label': label, title: `${label} (${key})` });
    this.zoomLabel = h('output', { id: 'zoom' });
    this.pageField = h('input', {
      id: 'page-number',
      value: 1,
      inputmode: 'numeric',
      'aria-label': 'Page',
      onfocus: () => this.pageField.select(),
      onchange: () => this.goTo(parseInt(this.pageField.value) || this.page()),
      onkeydown: event => {
        if (!['Enter', 'Escape'].includes(event.key)) return;
        event.stopPropagation();
        if (event.key === 'Escape') this.pageField.value = this.page();
        this.pane.focus();
      },
    });
    return h('div.pdf-controls', null,
      control('‹', 'Previous page', '[', () => this.turn(-1)),
      h('label', null, 'Page ', this.pageField, this.count && ` of ${this.count}`),
      control('›', 'Next page', ']', () => this.turn(1)),
      control('−', 'Zoom out', '−', () => this.zoomBy(-1)),
      this.zoomLabel,
      control('+', 'Zoom in', '+', () => this.zoomBy(1)),
      button('button.link', 'Open in a tab', null, () => open(this.url), { title: 'To search it, or to copy from it' }));
  }

  addBoxes(wanted) {
    while (this.pages.children.length < wanted) this.pages.append(h('div'));
  }

  /** From 1. A page counts once its top is near that of the pane. */
  page() {
    return Math.min(Math.floor(this.position + 0.25) + 1, this.pages.children.length);
  }

  goTo(page) {
    this.position = Math.max(1, Math.min(page, this.pages.children.length)) - 1;
    this.pane.scrollTop = this.position * this.pageHeight;
    this.onMove();
  }

  turn(offset) {
    this.goTo(this.page() + offset);
  }

  zoomBy(steps) {
    const zoom = ZOOMS[ZOOMS.indexOf(preferences.zoom) + steps] ?? preferences.zoom;
    if (zoom !== preferences.zoom) setPreferences({ zoom });
    this.pages.style.setProperty('--zoom', zoom / 100);
    this.zoomLabel.value = `${zoom}%`;
  }

  measurePage() {
    return this.pages.firstChild.getBoundingClientRect().height;
  }

  isResized() {
    return Math.abs(this.measurePage() - this.pageHeight) > 0.5;
  }

  onScroll() {
    if (!this.pageHeight || this.isResized()) return;
    this.position = this.pane.scrollTop / this.pageHeight;
    this.onMove();
  }

  onResize() {
    if (this.isResized()) {
      // A viewer that is resized may move to another page.
      for (const box of this.pages.children) fill(box);
      this.pageHeight = this.measurePage();
      const { pane } = this;
      pane.scrollTo((pane.scrollWidth - pane.clientWidth) / 2, this.position * this.pageHeight);
    }
    this.onMove();
  }

  onMove() {
    this.pageField.value = this.page();
    clearTimeout(this.drawTimer);
    this.drawTimer = setTimeout(() => this.draw(), SETTLE_MS);
  }

  /** Starts the viewers that are in sight or about to be, and ends those that are far away. */
  draw() {
    if (!this.pageHeight) return;
    const first = Math.floor(this.position + 0.01);
    const last = Math.floor(this.position + this.pane.clientHeight / this.pageHeight + 0.3);
    if (!this.count) this.addBoxes(last + 2);
    [...this.pages.children].forEach((box, index) => {
      if (index < first - 1 || index > last + 1) fill(box);
      else if (index >= first && index <= last && !box.firstChild) fill(box, this.viewer(index + 1));
    });
  }

  viewer(page) {
    // Chromium reads `view`, and Firefox `zoom`.
    const src = `${this.url}#page=${page}&toolbar=0&navpanes=0&pagemode=none&view=Fit&zoom=page-fit`;
    return h('iframe', { title: `Page ${page}`, inert: true, src });
  }
}

/** A viewer may take the focus unasked, and with it the keys. */
export function keepFocusFromViewers() {
  let focused = null;
  addEventListener('focusin', ({ target }) => {
    if (target.matches?.(':not(iframe)')) focused = target;
  });
  addEventListener('blur', () => setTimeout(() => {
    const viewer = document.activeElement;
    if (!viewer.matches('iframe')) return;
    (focused?.isConnected ? focused : viewer.closest('.page')).focus({ preventScroll: true });
  }));
}
