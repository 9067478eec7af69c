// The field in which a part's mark is typed.

import { NO_TYPED_SCORE, partChange, typedScore } from './actions.js';
import { $, h, parsePoints, points, toast } from './dom.js';
import { desk } from './store.js';
import { perform } from './undo.js';

/**
 * What is being typed: `{row, part, text}`. It is a mark only once the field is left, since 1 is also the start of 18.
 * `part` is as it was at the first key, so what another marker saves meanwhile is not replaced.
 */
let draft = null;

/** The field is empty while there is no mark, and where the marker is asked to type a new one. */
function shownMark(part) {
  const hasMark = part.isDone || (part.conflict && part.conflict !== 'maximum');
  return hasMark ? points(part.score) : '';
}

function draftError() {
  if (!draft?.text.trim()) return null;
  const mark = parsePoints(draft.text);
  const { maximum, score } = draft.part;
  if (mark >= 0 && mark <= Math.max(maximum, score)) return null;
  return `“${draft.text}” was not saved. Write a number from 0 to ${maximum}, or press Esc.`;
}

/**
 * While a field holds what is no mark, nothing else is marked and the student stays.
 * This leads back to such a field, and returns whether there is one.
 */
export function returnToInvalidMark() {
  const error = draftError();
  const field = $('marks').querySelector('[aria-invalid=true]');
  if (!error || !field) return false;
  toast(error);
  field.focus();
  return true;
}

export function dropDraft() {
  draft = null;
  desk.onchange();
}

function saveDraft() {
  desk.onchange();
  if (!draft) return;
  const error = draftError();
  if (error) return toast(error);
  const { row, part } = draft;
  const text = draft.text.trim();
  dropDraft();
  if (text === shownMark(part)) return;
  const fields = text ? typedScore(part, parsePoints(text)) : { ...NO_TYPED_SCORE, done: false };
  perform(`the mark typed for ${part.name}`, [partChange(row, part, fields)]);
}

export function markField(row, part) {
  const isTyping = () => draft?.row.id === row.id && draft.part.name === part.name;
  return h('input', {
    value: isTyping() ? draft.text : shownMark(part),
    placeholder: part.isUntouched ? '–' : points(part.score),
    title: 'Type a mark (S)',
    inputmode: 'decimal',
    'aria-label': `Mark for ${part.name}`,
    'aria-invalid': String(isTyping() && draftError() != null),
    disabled: part.conflict === 'markers' && !isTyping(),
    onfocus({ target }) {
      if (isTyping() || !returnToInvalidMark()) target.select();
    },
    oninput({ target }) {
      if (!isTyping()) draft = { row, part };
      draft.text = target.value;
      desk.onchange();
    },
    onblur: saveDraft,
  });
}
