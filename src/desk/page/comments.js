// Comments on lines and on the whole, and the box in which one is written.

import { $, button, clickEnded, fill, h, patch, toast } from './dom.js';
import { desk, records, write } from './store.js';
import { asBefore, change, remember } from './undo.js';

/** While keys follow each other faster than this, they are saved together. */
const SAVE_MS = 300;
const MOST_OFFERS = 6;

let editor = null;

function lineElement(file, line) {
  const listing = [...document.querySelectorAll('.source[data-file]')].find(it => it.dataset.file === file && !it.closest('#results'));
  return listing?.querySelector(`:scope > [data-line="${Number(line)}"]`);
}

/** The last of a line and the notes under it. */
function endOf(element) {
  while (element.nextElementSibling?.matches(':not([data-line])')) element = element.nextElementSibling;
  return element;
}

let drawn = null;
/** `isNew` says that the files on screen have changed. */
export function showComments(row, isNew) {
  const all = records(row, 'comment').filter(it => it.id !== editor?.id);
  const gist = JSON.stringify([row.id, all.map(it => it.id), row.typed_comments, !editor]);
  if (gist === drawn && !isNew) return;
  drawn = gist;
  document.querySelectorAll('.source > .said').forEach(it => it.remove());
  const rest = [];
  for (const record of all) {
    const { file, line, text } = record.says.comment;
    const element = file != null && lineElement(file, line);
    const said = h('p.comment.said', {
      tabindex: 0, title: 'Change this comment', onclick: () => edit(row, file, line, record),
    }, file != null && !element && h('code', null, `${file}:${line}`), text, h('small', null, record.by));
    if (element) endOf(element).after(said); else rest.push(said);
  }
  if (!$('whole').firstChild) fill($('whole'), h('div'), h('div'));
  patch($('whole').firstChild, row.status !== 'missing' && [
    h('div.line', null, h('h2', null, 'Comments'), button('button.link', '+ On the whole', 'W', () => edit(row, null, null))),
    row.typed_comments.map(it => h('p.comment.said', null, it.text, h('small', null, 'marks.csv'))), rest,
  ]);
}

/** The texts that have been given and hold all the typed words, the most frequent first. */
function offers(used, typed) {
  const words = typed.toLowerCase().split(/\s+/);
  const fits = text => text !== typed.trim() && words.every(it => text.toLowerCase().includes(it));
  return [...used].filter(([text]) => fits(text)).sort((a, b) => b[1] - a[1]).slice(0, MOST_OFFERS);
}

/** Opens the record's comment, or a new one. An empty comment is deleted. */
export function edit(row, file, line, record) {
  closeEditor();
  const used = new Map();
  for (const { id, says } of [...desk.rows.values()].flatMap(it => records(it, 'comment'))) {
    if (id !== record?.id) used.set(says.comment.text, (used.get(says.comment.text) ?? 0) + 1);
  }
  let [saved, chosen, timer] = [record?.says.comment.text ?? '', -1, null];
  const area = h('textarea', { rows: 2, maxlength: 10_000, 'aria-label': 'Comment', placeholder: 'The student will read this' }, saved);
  const list = h('div.offers', { role: 'listbox' });
  const own = editor = { id: record?.id, node: h('form.editor.comment', null, area, list,
    h('small.quiet', null, 'Enter ends · Esc cancels · Shift+Enter starts a line', used.size > 0 && ' · ↓ picks an earlier comment')) };
  const says = () => saved ? { comment: { file, line, text: saved } } : null;
  own.save = () => {
    clearTimeout(timer);
    timer = null;
    const text = area.value.trim().toWellFormed();
    if (text === saved) return;
    saved = text;
    own.id = write(row, says(), own.id ? [own.id] : []);
  };
  own.end = () => {
    own.save();
    if (own.id === record?.id || !record && !saved) return;
    remember(record ? 'changing a comment' : 'a comment', [{ row, says: says(), id: own.id, old: record ? [record] : [] }]);
  };
  const take = text => { area.value = text; closeEditor(); };
  const cancel = () => {
    closeEditor();
    if (saved === (record?.says.comment.text ?? '')) return;
    const typed = { id: own.id, work: row.work, says: says() };
    change('dropping a comment', [record ? asBefore(row, record) : row, record?.says ?? null, [typed]]);
    toast('What you typed is dropped. Z brings it back.');
  };
  const offer = () => fill(list, offers(used, area.value).map(([text, count], index) => h('p', {
    role: 'option', 'aria-selected': String(index === chosen), onmousedown: event => { event.preventDefault(); take(text); },
  }, text, h('small', null, `${count}×`))));
  area.oninput = () => { chosen = -1; offer(); timer ??= setTimeout(own.save, SAVE_MS); };
  // Going to another window, or to the PDF, is no reason to end.
  area.onblur = () => {
    own.save();
    setTimeout(async () => {
      await clickEnded();
      if (editor === own && !document.activeElement.matches('textarea, iframe')) closeEditor();
    });
  };
  area.onkeydown = event => {
    if (event.isComposing || event.keyCode === 229) return;
    const found = offers(used, area.value);
    const isAtEnd = area.selectionStart === area.value.length;
    if (event.key === 'ArrowDown' && isAtEnd && found.length) chosen = Math.min(chosen + 1, found.length - 1);
    else if (event.key === 'ArrowUp' && chosen >= 0) chosen -= 1;
    else if (event.key === 'Enter' && !event.shiftKey) take(found[chosen]?.[0] ?? area.value);
    else if (event.key === 'Escape') cancel();
    else return;
    event.preventDefault();
    event.stopPropagation();
    offer();
  };
  const element = file != null && lineElement(file, line);
  if (element) endOf(element).after(own.node); else $('whole').lastChild.append(own.node);
  offer();
  desk.onchange();
  area.focus();
  area.setSelectionRange(saved.length, saved.length);
  own.node.scrollIntoView({ block: 'nearest' });
}

export function closeEditor() {
  const own = editor;
  if (!own) return;
  editor = null;
  own.end();
  own.node.remove();
  desk.onchange();
}
