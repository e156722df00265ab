"""Take the package into a browser.

`downloads` fetches Pyodide and its wheels, `site` lays them out as a static site, `server` serves it on loopback,
`launchers` starts a browser, and `tab` joins these so that the host can call Python in the page. All run on the host,
except `guest` and `script`.
"""
