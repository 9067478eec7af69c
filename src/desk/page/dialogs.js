// The dialog, and the forms for a rubric item, for a review's score and for marking others alike.

import { addItem, markAlike, replaceItem, settleReview } from './actions.js';
import { $, button, fill, focusSource, h, parsePoints, plural, points, signed, toast } from './dom.js';
import { generalComments, partOf, partsOf, unmarkedAlike } from './parts.js';
import { allRows, itemOf, newId, preferences } from './store.js';

export const dialog = $('dialog');

export function openDialog(title, ...content) {
  const close = button('button.link', 'Close', 'Esc', () => dialog.close());
  fill(dialog, h('div.line', null, h('h1', null, title), close), content);
  if (!dialog.open) {
    // Closing gives the focus back at once, so the very next key is the student's again.
    focusSource();
    dialog.showModal();
  }
  dialog.querySelector('[autofocus]')?.focus();
}

export const field = (label, input) => h('label.field', null, h('span', null, label), input);

/** Each option is `[value, label]`. */
export function select(options, chosen, attributes) {
  return h('select', attributes, options.map(([value, label]) => h('option', { value, selected: value === chosen }, label)));
}

/** Notes name students, so they are folded while names are hidden. */
export function noteList(notes) {
  if (!notes.length) return null;
  return h('details.notes', { open: !preferences.blind },
    h('summary', null, plural(notes.length, 'note'), preferences.blind && ', with names'),
    notes.map(note => h('p.note.message', null, note)));
}

function form(save, ...content) {
  function onsubmit(event) {
    event.preventDefault();
    dialog.close();
    save();
  }
  return h('form', { onsubmit }, content);
}

const submitButton = label => h('button.primary', null, label, h('kbd', null, '↵'));
const textInput = attributes => h('input', { required: true, pattern: '.*\\S.*', maxlength: 500, ...attributes });
const textIn = input => input.value.trim().toWellFormed();

/** The form shows `hint` unless `isValid` takes the points. */
function pointsInput({ value, isValid, hint, autofocus }) {
  const input = h('input', {
    value,
    required: true,
    autofocus,
    oninput: () => input.setCustomValidity(isValid(parsePoints(input.value)) ? '' : hint),
    onfocus: () => input.select(),
  });
  return input;
}

/** A number with no sign keeps the sign of the `old` item. Most new items take points off. */
function itemPoints(input, old) {
  if (old && input.value === input.defaultValue) return old.points;
  const hasSign = /^[-+−]/.test(input.value.normalize('NFKC').trim());
  return parsePoints(input.value) * (hasSign || old?.points > 0 ? 1 : -1);
}

function countStudentsWith(item) {
  const hasIt = row => row.part_marks.some(partMark => partOf(row, partMark).selection.items.includes(item.key));
  return allRows().filter(hasIt).length;
}

/** Changes the rubric's entry. Without one, it makes an item in that part and gives it to the student. */
export function editItem(row, entry, partName) {
  const old = entry && itemOf(entry);
  const text = textInput({ value: old?.text, autofocus: !old, placeholder: 'What the student will read' });
  const amount = pointsInput({
    value: old && signed(old.points),
    isValid: typed => !Number.isNaN(typed),
    hint: 'Write points, like 5 or +2.',
    autofocus: !!old,
  });
  const part = select(row.part_marks.map(({ name }) => [name, name]), old?.part ?? partName, { disabled: !!old });
  const studentCount = old ? countStudentsWith(old) : 0;
  const canDelete = old && !studentCount && old.points_in_settings == null;

  function save() {
    const item = { key: newId(), ...old, part: part.value, text: textIn(text), points: itemPoints(amount, old) };
    if (old) replaceItem(entry, item);
    else addItem(row, item);
  }
  function remove() {
    replaceItem(entry, null);
    dialog.close();
  }
  const pointsLabel = old?.points > 0
    ? 'Points: 2 is a bonus, and -5 takes five off'
    : 'Points: 5 takes five off, and +2 is a bonus';
  const effect = old ? `This changes the marks of ${plural(studentCount, 'student')}.` : 'This student gets it at once.';
  openDialog(old ? 'Change the item' : 'New rubric item', form(save,
    entry?.versions.length > 1 && h('div.callout.warn', null,
      'It was changed in two ways. What you save replaces both:',
      entry.versions.map(version => h('p', null, `${signed(version.points)} ${version.text}`))),
    field('Text', text),
    field(pointsLabel, amount),
    field('Part', part),
    h('div.line', null,
      h('span.quiet', null, effect),
      h('span', null, canDelete && button('button', 'Delete', null, remove), submitButton('Save')))));
}

/** The same output says nothing about a report, so among several parts the marker chooses. */
export function chooseAlike(row) {
  const parts = partsOf(row).filter(part => unmarkedAlike(row, part.name).length);
  if (!parts.length) return toast('No unmarked student has the same wrong outputs.');
  const comments = generalComments(row);
  if (row.part_marks.length === 1) return markAlike(row, parts, comments);

  const checkboxes = new Map();
  function option(value, label) {
    checkboxes.set(value, h('input', { type: 'checkbox', autofocus: !checkboxes.size }));
    return h('label.option', null, checkboxes.get(value), label);
  }
  function partOption(part) {
    const students = plural(unmarkedAlike(row, part.name).length, 'student');
    return option(part, `${part.name}: ${points(part.score)} / ${points(part.maximum)}, for ${students}`);
  }
  const isChosen = value => checkboxes.get(value).checked;
  const save = () => markAlike(row, parts.filter(isChosen), comments.filter(isChosen));
  openDialog('What do the others get?', form(save,
    parts.map(partOption),
    comments.map(comment => option(comment, `The comment “${comment.text}”`)),
    h('div.line', null,
      h('small.quiet', null, 'Only their outputs are the same. Space ticks a box.'),
      submitButton('Mark them'))));
}

export function askForScore(row) {
  const maximum = row.best_score;
  const score = pointsInput({
    value: row.proposal && points(row.proposal.score),
    isValid: typed => typed >= 0 && typed <= maximum,
    hint: `Write a number from 0 to ${maximum}.`,
    autofocus: true,
  });
  const reason = textInput({ placeholder: 'Builds only on Windows; run by hand' });
  const save = () => settleReview(row, parsePoints(score.value), textIn(reason));
  openDialog('Settle the review', form(save,
    field(`The automatic part, out of ${points(maximum)}`, score),
    field('The reason, which the student will read', reason),
    h('div.line', null,
      h('small.quiet', null, 'To judge another main file or a corrected copy, name it in decisions.toml and write the uploads.'),
      submitButton('Save'))));
}
