"""Products that replace each other, by sort. To the models, Gmail is as close to Firefox as Windows is to Linux."""

TOOLS = {
    "phone": "iphone|android|pixel|galaxy|samsung|oneplus|oppo|vivo|安卓|手机",
    "system": "windows|linux|mac ?os|mac|macbook|ubuntu|debian|fedora|chromebook|thinkpad|pc|电脑|笔记本",
    "browser": "chrome|firefox|safari|edge|brave|opera|浏览器",
    "editor": "(?:neo)?vim|emacs|vs ?code|sublime|intellij|pycharm|zed|eclipse|编辑器",
    "mail": "gmail|outlook|proton ?mail|fastmail|thunderbird",
    "music": "spotify|apple music|tidal|deezer|网易云|qq音乐",
    "notes": "notion|obsidian|evernote|onenote|logseq|印象笔记|语雀",
    "chat": "slack|teams|discord|飞书|钉钉|企业微信",
    "database": "mysql|postgres(?:ql)?|mariadb|sqlite|mongo(?:db)?|oracle",
    "framework": "react|vue|angular|svelte",
    "language": "python|java|javascript|typescript|rust|golang|ruby|php|kotlin|scala",
}
