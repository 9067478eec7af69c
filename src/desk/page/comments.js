// Comments on lines, general comments, and the editor in which one is written.

import { deleteComment } from './actions.js';
import { $, button, clickEnded, fill, focusSource, h, patch, toast } from './dom.js';
import { finder } from './find.js';
import { masker } from './roster.js';
import { allRows, desk, records, write } from './store.js';
import { ownerOfRestored, perform, remember } from './undo.js';

/** What is typed within this time is saved together. */
const SAVE_MS = 300;
const MAX_SUGGESTIONS = 6;
/** The `keyCode` of a key that an input method has taken. */
const IME_KEY_CODE = 229;

/** The editor that is open, if any. */
let editor = null;
/** Stands for the comments on screen, so that they are drawn again only when they change. */
let drawnKey = null;

/** The element of a line on screen. There is none for a general comment, or in a file that is not open. */
function lineElement(file, line) {
  if (file == null || line == null) return null;
  // A notebook has a listing for each cell.
  const lines = [...document.querySelectorAll(`.source > [data-line="${Number(line)}"]`)];
  return lines.find(each => each.parentElement.dataset.file === file && !each.closest('#results'));
}

/** For a file that is not open. Only an open notebook tells which cell a line is in. */
const placeInWords = (file, line) => line == null || /\.ipynb$/i.test(file) ? file : `${file}:${line}`;

/** Puts `node` below a line and the notes that it already has. */
function insertBelow(line, node) {
  let last = line;
  while (last.nextElementSibling?.matches(':not([data-line])')) last = last.nextElementSibling;
  last.after(node);
}

export function showComments(row, { filesChanged = false } = {}) {
  const comments = records(row, 'comment').filter(record => record.id !== editor?.id);
  const key = JSON.stringify([row.id, comments, row.typed_comments, !editor]);
  if (key === drawnKey && !filesChanged) return;
  drawnKey = key;

  for (const old of document.querySelectorAll('.source > .said')) old.remove();
  const inPanel = [];
  for (const record of comments) {
    const { file, line } = record.says.comment;
    const target = lineElement(file, line);
    const node = commentElement(row, record, { isBesideLine: !!target });
    if (target) insertBelow(target, node);
    else inPanel.push(node);
  }

  // The first holds the comments, and the second the editor.
  if (!$('general').firstChild) fill($('general'), h('div'), h('div'));
  patch($('general').firstChild, row.status !== 'missing' && [
    h('div.line', null,
      h('h2', null, 'Comments'),
      button('button.link', '+ General comment', 'W', () => editComment(row, null, null))),
    h('p.note', null, 'To comment on a line, click its number.'),
    row.typed_comments.map(comment => h('p.comment.said', null, h('small', null, 'marks.csv'), comment.text)),
    inPanel,
  ]);
}

/** A comment that is not beside its line names its place. */
function commentElement(row, record, { isBesideLine }) {
  const { file, line, text, was_on } = record.says.comment;
  const mask = masker(row);
  function remove(event) {
    event.stopPropagation();
    focusSource();
    // The second click of two would meet the next comment.
    if (event.detail < 2) deleteComment(row, record);
  }
  const attributes = { tabindex: 0, title: 'Change this comment', onclick: () => editComment(row, file, line, record) };
  return h('p.comment.said', attributes,
    h('small', null, record.by, button('button.link', 'Edit'), button('button.link.delete', 'Delete', null, remove)),
    file != null && !isBesideLine && h('code', null, mask(placeInWords(file, line))),
    text,
    was_on && h('span.was-on', null, mask(was_on)));
}

/** Opens the record's comment, or a new one. With no file, it is a general comment. */
export function editComment(row, file, line, record) {
  closeEditor();
  editor = new CommentEditor(row, file, line, record);
  editor.show();
}

export function closeEditor() {
  if (!editor) return;
  const closing = editor;
  editor = null;
  closing.finish();
  desk.onchange();
}

/** By text, how often each comment has been given in the class, apart from `record`. */
function countComments(record) {
  const counts = new Map();
  for (const { id, says } of allRows().flatMap(row => records(row, 'comment'))) {
    const { text } = says.comment;
    if (id !== record?.id) counts.set(text, (counts.get(text) ?? 0) + 1);
  }
  return counts;
}

/** It saves as the marker types, and all of that is one action to undo. An empty comment is deleted. */
class CommentEditor {
  constructor(row, file, line, original) {
    Object.assign(this, { row, file, line, original });
    /** Of the record that holds `savedText`. */
    this.id = original?.id;
    this.originalText = original?.says.comment.text ?? '';
    this.savedText = this.originalText;
    this.saveTimer = null;
    this.counts = countComments(original);
    /** The index of the selected suggestion, or -1. */
    this.selected = -1;

    this.area = h('textarea', {
      rows: 2,
      maxlength: 10_000,
      'aria-label': 'Comment',
      placeholder: 'The student will read this',
      oninput: () => this.onInput(),
      onblur: () => this.onBlur(),
      onkeydown: event => this.onKey(event),
    }, this.savedText);
    this.list = h('div.offers', { role: 'listbox' });
    const hint = h('small.quiet', null, 'Shift+Enter starts a line', this.counts.size > 0 && ' · ↓ picks an earlier comment');
    // The text keeps the focus, as the editor closes when that leaves.
    const buttons = h('div.buttons', { onmousedown: event => event.preventDefault() },
      button('button.primary', 'Save', '↵', closeEditor, { tabindex: -1 }),
      button('button', 'Cancel', 'Esc', () => this.cancel(), { tabindex: -1 }),
      original && button('button', 'Delete', null, () => this.remove(), { tabindex: -1 }));
    this.node = h('form.editor.comment', null, this.area, buttons, this.list, hint);
  }

  show() {
    const target = lineElement(this.file, this.line);
    if (target) insertBelow(target, this.node);
    else $('general').lastChild.append(this.node);
    this.showSuggestions();
    desk.onchange();
    this.area.focus();
    this.area.setSelectionRange(this.savedText.length, this.savedText.length);
    this.node.scrollIntoView({ block: 'nearest' });
  }

  /** What the saved record says. */
  says() {
    const { file, line, savedText: text } = this;
    return text ? { comment: { file, line, ...this.original?.says.comment, text } } : null;
  }

  save() {
    clearTimeout(this.saveTimer);
    this.saveTimer = null;
    const text = this.area.value.trim().toWellFormed();
    if (text === this.savedText) return;
    this.savedText = text;
    this.id = write(this.row, this.says(), this.id ? [this.id] : []);
  }

  finish() {
    this.save();
    const { row, original, id } = this;
    if (original && id !== original.id) {
      remember('changing a comment', [{ row, says: this.says(), id, old: [original] }]);
    } else if (!original && this.savedText) {
      remember('a comment', [{ row, says: this.says(), id, old: [] }]);
    }
    this.node.remove();
  }

  closeWith(text) {
    this.area.value = text;
    closeEditor();
  }

  remove() {
    closeEditor();
    if (this.savedText) deleteComment(this.row, { id: this.id, work: this.row.work, says: this.says() });
  }

  /** Dropping the text is an action of its own, so that it can be undone. */
  cancel() {
    closeEditor();
    if (this.savedText === this.originalText) return;
    const { row, original } = this;
    const typed = { id: this.id, work: row.work, says: this.says() };
    const owner = original ? ownerOfRestored(row, original) : row;
    perform('dropping a comment', [{ row: owner, says: original?.says ?? null, old: [typed] }]);
    toast('What you typed is dropped. “Undo” (Z) brings it back.');
  }

  /** The earlier comments that hold all the typed words, as `{text, count}`, the most frequent first. */
  suggestions() {
    const typed = this.area.value;
    const fits = finder(typed);
    return [...this.counts]
      .filter(([text]) => text !== typed.trim() && fits(text))
      .map(([text, count]) => ({ text, count }))
      .sort((a, b) => b.count - a.count)
      .slice(0, MAX_SUGGESTIONS);
  }

  showSuggestions() {
    fill(this.list, this.suggestions().map(({ text, count }, index) => {
      const onmousedown = event => {
        event.preventDefault();
        this.closeWith(text);
      };
      const attributes = { role: 'option', 'aria-selected': String(index === this.selected), onmousedown };
      return h('p', attributes, text, h('small', null, `${count}×`));
    }));
  }

  onInput() {
    this.selected = -1;
    this.showSuggestions();
    this.saveTimer ??= setTimeout(() => this.save(), SAVE_MS);
  }

  /** Going to another window, or to read the PDF, is no reason to close. */
  onBlur() {
    this.save();
    setTimeout(async () => {
      await clickEnded();
      if (editor === this && !document.activeElement.matches('textarea, iframe, .page:has(.pdf)')) closeEditor();
    });
  }

  onKey(event) {
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    const suggestions = this.suggestions();
    const isAtEnd = this.area.selectionStart === this.area.value.length;
    if (event.key === 'ArrowDown' && isAtEnd && suggestions.length) {
      this.selected = Math.min(this.selected + 1, suggestions.length - 1);
    } else if (event.key === 'ArrowUp' && this.selected >= 0) {
      this.selected -= 1;
    } else if (event.key === 'Enter' && !event.shiftKey) {
      this.closeWith(suggestions[this.selected]?.text ?? this.area.value);
    } else if (event.key === 'Escape') {
      this.cancel();
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
    this.showSuggestions();
  }
}
