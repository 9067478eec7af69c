// Sends the grades to the LMS: asks for a token if need be, shows the changes, and sends them.
// The token goes straight from its field to the desk's server. The page keeps it nowhere.

import { dialog, field, openDialog } from './dialogs.js';
import { button, h, plural, toast } from './dom.js';
import { call, desk, preferences, sync } from './store.js';

const TITLE = 'Push grades';

export const startPush = () => ask({ overwrite: [] }, 'Grading the class and reading the LMS…');

async function ask(request, words) {
  const waiting = h('p', null, words);
  openDialog(TITLE, waiting);
  try {
    await sync();
    if (desk.pending.length) throw Error(`Some marks are not saved yet. ${desk.saveError ?? ''}`);
    const reply = await (await call({ call: 'push', ...request })).json();
    await sync();
    const isStillWaiting = dialog.open && waiting.isConnected;
    if (reply.pushed && !isStillWaiting && !reply.pushed.failures.length) toast('The grades are sent.');
    else if (reply.pushed) showPushed(reply);
    else if (!isStillWaiting && !request.agreed) return;
    else if (reply.login) showLogin(reply.login, request.overwrite);
    else showPreview(reply, request);
  } catch (error) {
    openDialog(TITLE, h('p.callout.bad.message', null, error.message));
  }
}

function showLogin({ site, help, takes_password, fault }, overwrite) {
  const secret = h('input', { type: 'password', id: 'secret', required: true, autofocus: true, autocomplete: 'off' });
  const userName = h('input', { autocomplete: 'off' });
  function onsubmit(event) {
    event.preventDefault();
    const login = { site, user_name: userName.value, secret: secret.value };
    secret.value = '';
    ask({ overwrite, login }, 'Grading the class and reading the LMS…');
  }
  openDialog(TITLE, h('form', { onsubmit },
    fault && h('p.callout.bad.message', null, fault),
    field(`Your token${takes_password ? ' or password' : ''} for ${site}`, secret),
    takes_password && field('Your user name, if that is a password', userName),
    h('div.line', null,
      h('small.quiet', null, help),
      h('button.primary', null, 'Go on', h('kbd', null, '↵')))));
}

/** These lines name students, so they are folded while names are hidden. */
function section(summary, lines) {
  if (!lines.length) return null;
  return h('details.notes', { open: !preferences.blind }, h('summary', null, summary), lines);
}

const line = (...content) => h('p.note.message', null, content);

function showPreview({ preview, fingerprint }, { overwrite, agreed }) {
  const { title, address, changes, held, up_to_date, notes } = preview;
  const overrule = id => ask({ overwrite: [...overwrite, id] }, 'Reading the LMS…');
  const heldLine = ({ id, who, why, kind }) => line(`${who} ${why} `,
    kind === 'conflict' && button('button.link', 'Overwrite', null, () => overrule(id)));
  const send = () => ask({ overwrite, agreed: fingerprint }, 'Sending the grades and reading them back…');
  const grades = plural(changes.length, 'grade');
  openDialog(TITLE,
    agreed && h('p.callout.warn', null, 'Something has changed meanwhile, so nothing was sent. This is how it stands now.'),
    h('p.message', null, `“${title}” at ${address}`),
    section(`${grades} to send`, changes.map(({ who, what }) => line(`${who}: ${what}`))),
    section(`${held.length} held back`, held.map(heldLine)),
    section(plural(notes.length, 'note'), notes.map(note => line(note))),
    h('div.line', null,
      h('span.quiet', null, `Already there: ${plural(up_to_date, 'grade')}`),
      changes.length ? button('button.primary', `Send ${grades}`, null, send, { id: 'send' }) : 'There is nothing to send.'));
}

function showPushed({ pushed: { sent, failures }, held }) {
  openDialog(TITLE,
    h(failures.length ? 'p.callout.warn' : 'p.callout.good', { id: 'pushed' },
      `Sent ${plural(sent, 'grade')}, and read each back.`,
      failures.length > 0 && ' Push again to send the rest.'),
    section(`${failures.length} failed`, failures.map(failure => line(failure))),
    section(`${held.length} held back`, held.map(({ who, why }) => line(`${who} ${why}`))));
}
