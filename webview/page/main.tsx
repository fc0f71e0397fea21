// The page of `web-debug ui`. Each panel is a frame, and the page does for them what the editor would.
import { effect } from '@preact/signals';
import { render } from 'preact';
import type { ToPage } from '../../src/protocol/ui';
import { Icon } from '../ui/controls';
import { t } from '../ui/text';
import { connect, link } from './connection';
import { EnginePicker, NoEngine, TroubleBanner, engineName } from './engines';
import { LayoutButton, Panes, deliver, generation, show, startLayout } from './layout';
import { Notices, notify } from './notices';
import { OpenUrlDialog, askingUrl } from './open-url';
import './page.css';
import { chooseFiles, copy, download, fromBase64 } from './transfers';
import { shownText, whyAnswer } from './views';

let ownVersion = '';

function receive(message: ToPage): unknown {
  switch (message.type) {
    case 'welcome':
      return (ownVersion = message.version);
    case 'ready':
      if (message.version !== ownVersion) {
        const text = t(
          'These panels are of version {0}, and show version {1}. Some may not work.',
          ownVersion,
          message.version,
        );
        notify({ text, failed: true });
      }
      whyAnswer.value = undefined;
      return generation.value++;
    case 'panel':
      return deliver(message.panel, message.message);
    case 'showPanel':
      return show(message.panel);
    case 'copy':
      return copy(message.text);
    case 'notice':
      return notify(message);
    case 'text':
      shownText.value = message.shown;
      return message.preview || show('text');
    case 'download':
      return download(message.name, fromBase64(message.data));
    case 'why':
      whyAnswer.value = message;
      return show('why');
    case 'askUrl':
      return (askingUrl.value = message.suggestions);
    case 'askFiles':
      return chooseFiles(message.many);
    case 'link':
      return undefined;
  }
}

function Page() {
  const hasPanels = generation.value > 0;
  return (
    <main>
      <header class="page-bar">
        <Icon name="globe" />
        <h1>Web Debug</h1>
        <EnginePicker />
        {hasPanels && <LayoutButton />}
      </header>
      {hasPanels ? [<TroubleBanner />, <Panes />] : <NoEngine />}
      {askingUrl.value && <OpenUrlDialog suggestions={askingUrl.value} />}
      <Notices />
    </main>
  );
}

effect(() => {
  const chosen = link.value?.chosen;
  if (chosen) document.title = `${engineName(chosen)} – Web Debug`;
});
startLayout();
connect(receive);
render(<Page />, document.body.appendChild(document.createElement('div')));
