import { render } from 'preact'
import { useEffect, useState } from 'preact/hooks'

import type { PanelKind } from '../protocol.js'
import { useLink } from './link.js'
import { PanelBody } from './panel.js'

const KINDS: Record<PanelKind, { label: string; icon: string }> = {
  static: { label: 'Table', icon: 'M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13' },
  live: { label: 'Live table', icon: 'M1.5 8.5h3l2-5 3 9 2-4h3' },
  partitioned: { label: 'Partitioned table', icon: 'M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3' },
  custom: { label: 'Panel', icon: 'M2.5 2.5h4.5v11h-4.5zM9.5 2.5h4v4h-4zM9.5 9h4v4.5h-4z' },
}

const linkTo = (name: string) => `#${encodeURIComponent(name)}`

function useHash(): string {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const follow = () => setHash(location.hash)
    addEventListener('hashchange', follow)
    return () => removeEventListener('hashchange', follow)
  }, [])
  return hash
}

function App() {
  const [{ welcome, isOpen }, hash] = [useLink(), useHash()]
  const { title = 'Dunnart', panels = [] } = welcome ?? {}
  const shown = panels.find(({ name }) => linkTo(name) === hash) ?? panels[0]
  useEffect(() => void (document.title = shown ? `${shown.name} · ${title}` : title), [shown, title])
  return (
    <>
      <aside>
        <h1>
          <img src="icon.svg" alt="" />
          <span>{title}</span>
        </h1>
        <nav>
          {panels.map(({ name, kind }) => (
            <a key={name} href={linkTo(name)} title={KINDS[kind].label} aria-current={name === shown?.name}>
              <svg viewBox="0 0 16 16" aria-hidden="true">
                <path d={KINDS[kind].icon} />
              </svg>
              <span>{name}</span>
            </a>
          ))}
        </nav>
        <p role="status" class={isOpen ? 'link open' : 'link'}>
          {isOpen ? 'Connected' : welcome ? 'Reconnecting…' : 'Connecting…'}
        </p>
      </aside>
      <main class={isOpen ? '' : 'stale'}>{shown && <PanelBody key={shown.view} view={shown.view} />}</main>
    </>
  )
}

render(<App />, document.body)
