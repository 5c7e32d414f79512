#set head.type=boxes
#set nms.0={metric: circle, threshold: 1}
#set nms.0.top_k=null
#set classes=["a\tb", ü]
version: 1
